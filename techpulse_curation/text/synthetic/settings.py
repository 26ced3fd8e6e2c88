"""The `synthetic` section of the recipe."""

from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, Field, model_validator

from techpulse_curation.core import Count, Location
from techpulse_curation.models.endpoint_settings import EndpointSettings
from techpulse_curation.store import Rule
from techpulse_curation.text.filtered.steps import BenchmarkSettings
from techpulse_curation.text.redaction_kinds import Kind

KEY_PREFIX = "synthetic."

KindName = Literal["instruction", "summary", "dialogue", "entities"]
_KINDS: tuple[KindName, ...] = get_args(KindName)


def _in_fixed_order(kinds: tuple[KindName, ...]) -> tuple[KindName, ...]:
    return tuple(kind for kind in _KINDS if kind in kinds)


class Safeguards(BenchmarkSettings):
    """The keys of the crawl's `filtered` section that also hold for its samples."""

    redact_except: tuple[Kind, ...] = ()


class SyntheticSettings(EndpointSettings):
    model: str | None = None
    """The model that writes the samples, as the server names it."""
    kinds: Annotated[tuple[KindName, ...], AfterValidator(_in_fixed_order), Field(min_length=1)] = _KINDS
    """Each document gets one request for each of these."""
    prompts: Location | None = None
    """A folder of templates, such as `summary.txt` or `judge.txt`, that replace the built-in ones."""
    max_document_characters: Count = 6000
    """How much of a document the model is shown."""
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
