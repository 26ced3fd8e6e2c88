"""The extractor of commit 8861c05, which must never change.

That release's tombstones hold a hash of the whole text and no sketch, so only the very same text catches a copy. This
runs only in a store that has such a tombstone, and its text is hashed and never stored.
"""

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from techpulse_curation.text.extracted.cleaning import clean
from techpulse_curation.text.extracted.first_release.metadata import clues_of
from techpulse_curation.text.extracted.first_release.outline import outline_of
from techpulse_curation.text.extracted.first_release.selection import main_text
from techpulse_curation.text.extracted.page.limits import LimitError


def first_release_text(html: bytes, url: str | None) -> str:
    try:
        tree = LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS)
        text = main_text(outline_of(tree.body), clues_of(tree, url)) if tree.body else ""
    except LimitError:
        return ""
    return clean(text, from_html=True)[0]
