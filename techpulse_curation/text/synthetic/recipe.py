"""The `synthetic` section of the recipe."""

from typing import Annotated, Any, Literal, Self, get_args
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, JsonValue, PositiveFloat, PositiveInt, model_validator

from techpulse_curation.core.section import Count, Location, Section
from techpulse_curation.errors import UserError
from techpulse_curation.store.manifest import Frozen
from techpulse_curation.store.rules import Rule
from techpulse_curation.text.redaction_kinds import Kind

API_KEY_VARIABLE = "OPENAI_API_KEY"

KindName = Literal["instruction", "summary", "dialogue", "entities"]
_KINDS: tuple[KindName, ...] = get_args(KindName)


def _base_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("give a base URL, as in http://localhost:8000/v1")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ValueError(f"a recipe is stored, so its URL may hold no password or query; set {API_KEY_VARIABLE}")
    return url.rstrip("/").removesuffix("/chat/completions")


def _in_fixed_order(kinds: tuple[KindName, ...]) -> tuple[KindName, ...]:
    return tuple(kind for kind in _KINDS if kind in kinds)


def _harmless(options: dict[str, Any]) -> dict[str, Any]:
    if ours := options.keys() & {"model", "messages", "stream", "n", "api_key"}:
        raise ValueError(f"{min(ours)} cannot be set here")
    return options


def check_request_options(options: dict[str, Any]) -> None:
    """Apart from the recipe's own validation, which a stored crawl with such a mistake must still pass."""
    for name, value in options.items():
        if name in ("max_tokens", "max_completion_tokens") and not (
            value is None or (type(value) is int and value > 0)
        ):
            raise UserError(f"{name} in synthetic.request_options must be a whole number, as in 2000, not {value!r}")
        if name in ("temperature", "top_p") and not (value is None or type(value) in (int, float)):
            raise UserError(f"{name} in synthetic.request_options must be a number, as in 0.7, not {value!r}")


class Safeguards(Frozen):
    """The keys of the crawl's `filtered` section that also hold for its samples."""

    redact_except: tuple[Kind, ...] = ()
    benchmarks: tuple[str, ...] = ()
    benchmark_ngram: int = 13
    max_benchmark_matches: int | None = 0


class SyntheticRecipe(Section):
    endpoint: Annotated[str, AfterValidator(_base_url)] | None = None
    """The base URL of an OpenAI-compatible server. Without one, no samples are made. Its key is in OPENAI_API_KEY."""
    model: str | None = None
    """The model that writes the samples, as the server names it."""
    kinds: Annotated[tuple[KindName, ...], AfterValidator(_in_fixed_order), Field(min_length=1)] = _KINDS
    """Each document gets one request for each of these."""
    prompts: Location | None = None
    """A folder of templates, such as `summary.txt` or `judge.txt`, that replace the built-in ones."""
    max_document_characters: Count = 6000
    """How much of a document the model is shown."""
    request_options: Annotated[dict[str, JsonValue], AfterValidator(_harmless)] = {}  # noqa: RUF012
    """Fields for the body of each request to the model or the judge, as in `{max_tokens: 2000}`. Null removes one."""

    concurrency: Annotated[int, Field(ge=1, le=256)] = 4
    """The most requests that are under way at once."""
    requests_per_minute: PositiveFloat | None = None
    """The highest rate of requests, retries included."""
    timeout_seconds: PositiveInt = 300
    """How long to wait for one reply."""
    max_requests: Count | None = None
    """A crawl's budget, in requests. Cached replies count, so raising it goes on from where it stopped."""
    max_tokens: Count | None = None
    """A crawl's budget, in the tokens of prompts and replies. No sample is begun once it is spent."""

    judge_model: str | None = None
    """A chat model on the same server that scores each sample from 1 to 5."""
    reward_model: str | None = None
    """In place of a judge, a reward model that answers a conversation with its score."""
    min_score: float = 3
    """The lowest score that stays."""

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        if self.endpoint and not self.model:
            raise ValueError("an endpoint needs synthetic.model")
        if self.judge_model and self.reward_model:
            raise ValueError("set judge_model or reward_model, and the other to null")
        return self

    @property
    def scorer(self) -> str | None:
        return self.judge_model or self.reward_model

    def rules(self) -> tuple[Rule, ...]:
        return (Rule("low_score", signal="score", at_least=self.min_score),) if self.scorer else ()
