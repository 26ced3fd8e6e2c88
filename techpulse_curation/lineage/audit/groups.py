"""A group is the documents that mention one of some terms, or that have some hosts, languages or values."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import ConfigDict, Field

from techpulse_curation.hosts import domains_of
from techpulse_curation.store import Frozen

HOST, LANGUAGE = "host", "language"
"""A `column` of these names is not one of the input's."""
LONGEST_TERM = 200

_Terms = tuple[Annotated[str, Field(max_length=LONGEST_TERM)], ...]


class Phrase(NamedTuple):
    text: str
    exact_case: bool = False
    excepts: bool = False
    """A term inside it is no mention."""


class GroupDefinition(Frozen):
    model_config = ConfigDict(extra="forbid")

    kind: str
    """Such as religion."""
    name: str = ""
    terms: _Terms = ()
    exact_case: _Terms = ()
    before_people: _Terms = ()
    """Words that count only before one for people, as `black` does in "black engineers"."""
    exceptions: _Terms = ()
    column: str | None = None
    values: _Terms = ()
    """Without any, each value of the column is a group."""

    def phrases(self) -> Iterator[Phrase]:
        yield from map(Phrase, self.terms)
        yield from (Phrase(each, exact_case=True) for each in self.exact_case)
        yield from (Phrase(f"{each} {noun}") for each in self.before_people for noun in _people())
        yield from (Phrase(each, excepts=True) for each in self.exceptions)

    def labels_among(self, labels: list[str]) -> list[int]:
        """A host stands for its subdomains too."""
        wanted = {each.lower() for each in self.values}
        spellings = (domains_of(each) if self.column == HOST else [each.lower()] for each in labels)
        return [number for number, each in enumerate(spellings) if not wanted.isdisjoint(each)]


@cache
def _people() -> list[str]:
    lines = Path(__file__).with_name("people.txt").read_text(encoding="utf-8").splitlines()
    return [word for line in lines if not line.startswith("#") for word in line.split()]
