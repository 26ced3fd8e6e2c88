"""From a file's bytes to its text. This runs in a child process, since PDFium may crash and is not thread-safe."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from typing import TYPE_CHECKING, NamedTuple

from techpulse_curation.engine.isolation import allow_more_time
from techpulse_curation.text.raw.formats.pdf.columns import columns_of
from techpulse_curation.text.raw.formats.pdf.lines import Sheet
from techpulse_curation.text.raw.formats.pdf.metadata import real_date, real_title
from techpulse_curation.text.raw.formats.pdf.paragraphs import written
from techpulse_curation.text.raw.formats.pdf.running_heads import without_line_numbers, without_running_heads

if TYPE_CHECKING:
    from pypdfium2 import PdfDocument, PdfPage, PdfTextPage

MAX_PAGES = 2_000
MAX_CHARACTERS = 4_000_000
MAX_PAGE_CHARACTERS = 100_000

_SECONDS_A_CHARACTER = 40e-6
# A scanner or a library may add a line of its own to a page.
_MOST_WORDS_ON_A_SCAN = 20
_MOST_UNMAPPED = 0.3


class PdfText(NamedTuple):
    """What was read, or with a `reason`, why nothing was."""

    reason: str | None = None
    detail: str | None = None
    text: str = ""
    title: str | None = None
    date: str | None = None
    edits: Mapping[str, int] = {}


def read_pdf(content: bytes) -> PdfText:
    import pypdfium2 as pdfium

    try:
        with closing(pdfium.PdfDocument(content)) as document:
            excess = _excess(document)
            return PdfText("too_large", excess) if excess else _read(document)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            return PdfText("encrypted_pdf", "it cannot be opened without a password or key")
        return PdfText("unreadable", "the PDF file is damaged")


def _pages(document: "PdfDocument") -> Iterator[tuple["PdfPage", "PdfTextPage"]]:
    for page in document:
        with closing(page), closing(page.get_textpage()) as text:
            yield page, text


def _excess(document: "PdfDocument") -> str | None:
    """A pass of its own, because counting is several times as quick as reading."""
    if len(document) > MAX_PAGES:
        return f"it has {len(document):,} pages, and the limit is {MAX_PAGES:,}"
    characters = 0
    for _, text in _pages(document):
        characters += text.count_chars()
        if text.count_chars() > MAX_PAGE_CHARACTERS:
            return f"a page has over {MAX_PAGE_CHARACTERS:,} characters"
        if characters > MAX_CHARACTERS:
            return f"it has over {MAX_CHARACTERS:,} characters"
        allow_more_time(text.count_chars() * _SECONDS_A_CHARACTER)
    return None


def _read(document: "PdfDocument") -> PdfText:
    from techpulse_curation.text.raw.formats.pdf.words import page_words

    sheets: list[tuple[int, Sheet]] = []
    counts, pages = Counter[str](), len(document)
    for number, (page, text) in enumerate(_pages(document), 1):
        found = page_words(page, text)
        words = sum(1 + len(word.text) // 10 for sheet in found.sheets for word in sheet.words)
        kind = "texts" if found.unmapped else "scans" if _is_picture(page, words) else "texts" if words else "blanks"
        counts.update({kind: 1, "characters": text.count_chars(), "stamps": found.stamps, "unmapped": found.unmapped})
        for sheet in found.sheets:
            sheets.append((number, sheet._replace(words=without_line_numbers(sheet.words))))
            counts["stamps"] += len(sheets[-1][1].words) < len(sheet.words)
    if counts["unmapped"] > _MOST_UNMAPPED * counts["characters"]:
        return PdfText("unreadable", "its fonts do not say which characters they show")
    if counts["scans"] and not counts["texts"]:
        return PdfText("scanned_pdf", f"{counts['scans']:,} of {pages:,} pages are pictures, and none has text")
    bodies, heads = without_running_heads(sheets)
    body, joined = written([column for words in bodies for column in columns_of(words)])
    edits = {"running_heads": heads + counts["stamps"], "joined_words": joined}
    return PdfText(
        detail=_losses(counts, pages),
        text=body,
        title=real_title(_stated(document, "Title")),
        date=real_date(_stated(document, "CreationDate")) or real_date(_stated(document, "ModDate")),
        edits={name: count for name, count in edits.items() if count},
    )


def _is_picture(page: "PdfPage", words: int) -> bool:
    """Letters that were turned into outlines are a picture too."""
    import pypdfium2.raw as api

    if not words:
        return bool(api.FPDFPage_CountObjects(page) > 1 or any(page.get_objects([api.FPDF_PAGEOBJ_IMAGE])))
    if words > _MOST_WORDS_ON_A_SCAN:
        return False
    bounds = (image.get_bounds() for image in page.get_objects([api.FPDF_PAGEOBJ_IMAGE]))
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    return bool(area > 0.6 * page.get_width() * page.get_height())


def _losses(counts: Counter[str], pages: int) -> str | None:
    notes = {
        "scans": f"{counts['scans']:,} of {pages:,} pages are scanned, or other pictures, and were not read",
        "blanks": f"{counts['blanks']:,} of {pages:,} pages are blank or damaged",
        "unmapped": f"{counts['unmapped']:,} characters in fonts without a map to Unicode were left out",
    }
    return "; ".join(note for kind, note in notes.items() if counts[kind]) or None


def _stated(document: "PdfDocument", key: str) -> str:
    with suppress(UnicodeError):
        return str(document.get_metadata_value(key))
    return ""
