"""The recipe keys of a step that asks an OpenAI-compatible server."""

from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, JsonValue, PositiveFloat, PositiveInt

from techpulse_curation.core import NO_EFFECT, Section
from techpulse_curation.errors import UserError

API_KEY_VARIABLE = "OPENAI_API_KEY"


def _base_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("give a base URL, as in http://localhost:8000/v1")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ValueError(f"a recipe is stored, so its URL may hold no password or query; set {API_KEY_VARIABLE}")
    return url.rstrip("/").removesuffix("/chat/completions")


BaseUrl = Annotated[str, AfterValidator(_base_url)]


def _harmless(options: dict[str, Any]) -> dict[str, Any]:
    if ours := options.keys() & {"model", "messages", "stream", "n", "api_key"}:
        raise ValueError(f"{min(ours)} cannot be set here")
    return options


def check_request_options(options: dict[str, Any], key_prefix: str) -> None:
    """Apart from the recipe's own validation, which a stored crawl with such a mistake must still pass."""
    for name, value in options.items():
        if name in ("max_tokens", "max_completion_tokens") and not (
            value is None or (type(value) is int and value > 0)
        ):
            raise UserError(f"{name} in {key_prefix}request_options must be a whole number, as in 2000, not {value!r}")
        if name in ("temperature", "top_p") and not (value is None or type(value) in (int, float)):
            raise UserError(f"{name} in {key_prefix}request_options must be a number, as in 0.7, not {value!r}")


class EndpointSettings(Section):
    endpoint: Annotated[BaseUrl | None, NO_EFFECT] = None
    """The base URL of an OpenAI-compatible server. Without one, nothing is asked. Its key is in OPENAI_API_KEY."""
    request_options: Annotated[dict[str, JsonValue], AfterValidator(_harmless)] = {}  # noqa: RUF012
    """Fields for the body of each request, as in `{max_tokens: 2000}`. Null removes one."""
    concurrency: Annotated[int, Field(ge=1, le=256), NO_EFFECT] = 4
    """The most requests that are under way at once."""
    requests_per_minute: Annotated[PositiveFloat | None, NO_EFFECT] = None
    """The highest rate of requests, retries included."""
    timeout_seconds: Annotated[PositiveInt, NO_EFFECT] = 300
    """How long to wait for one reply."""
