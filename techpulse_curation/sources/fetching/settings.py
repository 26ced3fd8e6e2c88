"""The keys of a step that fetches."""

from typing import Annotated, Any, Self

from pydantic import Field, PositiveInt, field_validator, model_validator

from techpulse_curation.core import NO_EFFECT, Section
from techpulse_curation.sources.fetching.guard import network_or_host


class FetchSettings(Section):
    fetch: bool = False
    """Downloads the files that the inputs name but do not hold: those of a table of URLs, or of a crawl's pages."""
    fetch_rate: Annotated[float, Field(ge=0.001), NO_EFFECT] = 4
    """The most requests in a second to one host, from all workers together. Its `Crawl-delay` may ask for fewer."""
    fetch_seconds: Annotated[float, Field(gt=0, le=86_400)] = 30
    """The most time for one file, from the first lookup to the last byte, without the waits that the rate asks for."""
    fetch_attempts: PositiveInt = 3
    """How many runs ask for a file whose server does not answer. Until the last of them, the asset stays stale."""
    fetch_connections: Annotated[int, Field(ge=1, le=256), NO_EFFECT] = 32
    """The most requests that one worker has under way, to all hosts together."""
    fetch_private: bool | tuple[str, ...] = False
    """The private addresses, networks and hosts that may be fetched from, such as `[10.1.0.0/16]`. True allows all."""

    @field_validator("fetch_private", mode="before")
    @classmethod
    def _read_allowed(cls, typed: Any) -> Any:
        if isinstance(typed, str):
            typed = {"true": True, "false": False}.get(typed.lower(), typed.replace(",", " ").split())
        if isinstance(typed, list | tuple):
            return sorted({network_or_host(str(each)) for each in typed}) or False
        if not isinstance(typed, bool):
            raise ValueError("give true, false, or a list such as [10.1.0.0/16, pictures.internal]")
        return typed

    @model_validator(mode="after")
    def _fetching_is_on(self) -> Self:
        for key, field in FetchSettings.model_fields.items():
            if not self.fetch and getattr(self, key) != field.default:
                default = str(field.default).lower()
                raise ValueError(f"{key} has no effect without fetch; set fetch to true, or {key} to {default}")
        return self
