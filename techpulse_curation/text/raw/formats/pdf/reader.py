"""A PDF file, which is one document."""

from collections.abc import Iterator

from techpulse_curation.text.raw.formats.base import Format
from techpulse_curation.text.raw.formats.media import headers_on_reuse, looks_like_pdf
from techpulse_curation.text.raw.formats.pdf.payload import fill_from_pdf
from techpulse_curation.text.raw.records import WHOLE_FILE, Dropped, Record, too_large


class Pdf(Format):
    @classmethod
    def recognises(cls, head: bytes, text: str) -> bool:
        return looks_like_pdf(head)

    def records(self) -> Iterator[Record]:
        from techpulse_curation.sources.web import WebFile

        record, file = Record(source_id=self.piece.source.name), self.piece.source.file
        if type(file) is WebFile:  # A source has these only if it was served as a page. The Hub's have none.
            record.url, record.headers = file.location, headers_on_reuse(file.headers) or None
        try:
            content = self.cursor.take(self.cursor.limit + 1)
            if len(content) > self.cursor.limit:
                raise too_large(self.cursor.limit)
            fill_from_pdf(record, content)
        except Dropped as dropped:
            record = dropped.record(source_id=record.source_id, url=record.url)
        yield record.at(WHOLE_FILE)
