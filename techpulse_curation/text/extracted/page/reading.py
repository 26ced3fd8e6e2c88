"""Parses a page once, and takes from it all that the stage needs."""

from typing import NamedTuple

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from techpulse_curation.text.extracted.opt_out import find_opt_out
from techpulse_curation.text.extracted.page.limits import LimitError, check_markup
from techpulse_curation.text.extracted.page.metadata import Metadata
from techpulse_curation.text.extracted.page.outline import Outline, outline_of
from techpulse_curation.text.extracted.page.selection import main_text


class Page(NamedTuple):
    text: str = ""
    title: str | None = None
    date: str | None = None
    canonical_url: str | None = None
    opt_out: str | None = None
    """How the page refuses to be trained on, if it does."""
    unreadable: str | None = None
    """Why it could not be read, if it could not."""


def read_page(html: str | bytes, url: str | None = None) -> Page:
    try:
        tree, outline = parse(html)
    except LimitError as error:
        return Page(unreadable=str(error))
    stated = Metadata(tree)
    clues = stated.clues(url)
    return Page(
        text=main_text(outline, clues),
        title=clues.title or None,
        date=stated.date(),
        canonical_url=stated.canonical_url(),
        opt_out=find_opt_out(stated.all_tags),
    )


def parse(html: str | bytes) -> tuple[LexborHTMLParser, Outline]:
    """Bytes are UTF-8."""
    html = html.encode() if isinstance(html, str) else html
    check_markup(html)
    tree = LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS)
    return tree, outline_of(tree.body) if tree.body else Outline()
