"""A PDF file."""

from collections.abc import Iterator

from techpulse_curation.text.raw.formats.base import Format
from techpulse_curation.text.raw.records import Record


class Pdf(Format):
    def records(self) -> Iterator[Record]:
        raise NotImplementedError
