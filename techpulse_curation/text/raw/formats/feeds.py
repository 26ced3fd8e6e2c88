"""RSS, Atom and JSON Feed."""

from collections.abc import Iterator

from techpulse_curation.text.raw.formats.base import Format
from techpulse_curation.text.raw.records import Record


class Feed(Format):
    def records(self) -> Iterator[Record]:
        raise NotImplementedError
