"""Arrow files, as `save_to_disk` writes them."""

from collections.abc import Iterator

from techpulse_curation.text.raw.formats.base import Format
from techpulse_curation.text.raw.records import Record


class Arrow(Format):
    def records(self) -> Iterator[Record]:
        raise NotImplementedError
