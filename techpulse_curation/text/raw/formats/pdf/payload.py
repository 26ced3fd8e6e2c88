"""Fills a record from a PDF file's bytes, whether they are a file of their own or part of an archive."""

from techpulse_curation.engine.isolation import Isolated, StepFailure
from techpulse_curation.text.raw.formats.pdf.document import read_pdf
from techpulse_curation.text.raw.records import UNREADABLE, Dropped, Record


def fill_from_pdf(record: Record, content: bytes) -> None:
    if not _is_whole(content):
        raise Dropped(UNREADABLE, "it does not end as a PDF file does, and may be cut short")
    try:
        pdf = Isolated("the PDF parser", read_pdf)(content)
    except StepFailure as failure:
        raise Dropped(*failure.fault) from failure
    if pdf.reason:
        raise Dropped(pdf.reason, pdf.detail)
    record.title, record.date, record.detail, record.edits = pdf.title, pdf.date, pdf.detail, pdf.edits
    record.holding(pdf.text, is_html=False)


def _is_whole(content: bytes) -> bool:
    """PDFium would read what is left of a cut file without a word. The end's mark may also stand in the middle."""
    end = content.rfind(b"%%EOF")
    return end >= 0 and content.find(b" obj", end) < 0
