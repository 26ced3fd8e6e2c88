"""What a takedown knows a document by, and what a report shows of it."""

import html
import re
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from techpulse_curation.store import Row

# A page that `extracted` dropped is stored only as HTML. It may be one that stalls a parser, so RE2 strips its markup.
_PAGE_CHARACTERS = 300_000
_UNSEEN = "|".join(rf"<{tag}\b.*?(?:</{tag}>|$)" for tag in ("script", "style", "svg", "nav", "title", "noscript"))
_STRIPPING = (
    (f"{_UNSEEN}|<!--.*?(?:-->|$)", " "),
    (r"</?(?:a|b|i|u|em|strong|span|code|wbr)\b[^>]*>", ""),  # These may stand inside an address.
    ("<[^>]*>?", " "),
    (r"\s+", " "),
)


def fingerprints(documents: pa.Table) -> Iterator[str]:
    """A text is still the same after a change of case or spacing. A page is caught again once it is text."""
    pages = documents["html"] if "html" in documents.column_names else pa.nulls(len(documents))
    for text, page in zip(documents["text"], pages, strict=True):
        yield page.as_py() or " ".join((text.as_py() or "").lower().split())


def preview(document: Row) -> str:
    if document["text"]:
        return str(document["text"])
    text = pa.scalar((document.get("html") or "")[:_PAGE_CHARACTERS])
    for pattern, replacement in _STRIPPING:
        text = pc.replace_substring_regex(text, f"(?is){pattern}", replacement)
    # Python refuses to read a number of thousands of digits.
    return html.unescape(re.sub(r"&#\d{9,}", "", text.as_py()))
