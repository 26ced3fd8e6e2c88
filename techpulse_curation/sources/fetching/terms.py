"""The terms on which files are fetched. They are sent to the workers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from techpulse_curation.sources.fetching.guard import AddressGuard

Fault = tuple[str, str]
"""A reason, and a detail."""


@dataclass(frozen=True)
class FetchTerms:
    guard: AddressGuard
    user_agent: str
    rate: float
    seconds: float
    connections: int
    most_bytes: int
    opt_out: Callable[[Mapping[str, str]], str | None]
    """Names the refusal among an answer's headers, whose names are in lower case."""
    content_fault: Callable[[str, bytes], Fault | None]
    """Of an answer with this content type and this body, if it is not the kind of file that is wanted."""
    redirect_fault: Callable[[str], Fault | None]
    """Of a URL that a redirect leads to, if that must not be requested."""
