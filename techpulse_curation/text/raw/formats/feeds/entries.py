"""Makes a document of a feed's entry, whichever format it came in."""

import re
from collections.abc import Sequence
from functools import cache
from html import unescape
from typing import NamedTuple
from urllib.parse import urljoin

from techpulse_curation.text.raw.columns import Columns
from techpulse_curation.text.raw.formats.xml_text import fragment
from techpulse_curation.text.raw.records import Record
from techpulse_curation.text.raw.settings import RawSettings

_BLOCKS = "p|div|br|li|ul|ol|h[1-6]|pre|table|blockquote|figure|section|article|dl|hr"
_INLINE = "a|abbr|b|cite|code|del|em|font|i|iframe|img|kbd|mark|q|s|small|span|strong|sub|sup|tt|u|video"
_TAG = re.compile(rf"</?(?:{_BLOCKS}|{_INLINE})(?:\s[^<>]*+)?/?>|</[a-z]\w*+>", re.I)
_PARAGRAPH = re.compile(r"<p[\s>]", re.I)
_EMPTY_LINE = re.compile(r"(<(pre|code|script|style|table)[\s>].*?(?:</\2>|\Z))|\n[ \t\r]*+\n", re.I | re.S)


class FeedFacts(NamedTuple):
    base: str | None
    """What the entries' relative links start from."""
    licence: str | None = None


class FeedEntry(NamedTuple):
    id: object
    link: str | None
    title: str | None
    date: object
    body: str
    is_html: bool
    author: str | None = None
    tags: Sequence[str] = ()
    licence: str | None = None


def entry_record(entry: FeedEntry, feed: FeedFacts) -> Record:
    url = absolute(entry.link, feed.base) if entry.link else None
    carried = {
        "link": None if url else entry.link,
        "author": entry.author,
        "tags": entry.tags,
        "licence": entry.licence or feed.licence,
    }
    row = {"id": entry.id, "url": url, "title": " ".join((entry.title or "").split()), "date": entry.date}
    return _columns().record(row | _payload(entry) | {name: value for name, value in carried.items() if value})


def absolute(link: str, base: str | None) -> str | None:
    try:
        link = urljoin(base or "", link.strip())
    except ValueError:
        return None
    return link if link.lower().startswith(("http://", "https://")) else None


def without_tags(html: str) -> str:
    """Only HTML's own, since a title that says `Vec<T>` is often not escaped twice."""
    return _TAG.sub("", html)


def _payload(entry: FeedEntry) -> dict[str, str]:
    """RSS does not say whether a description is HTML, and WordPress parts paragraphs with empty lines alone."""
    if not entry.is_html:
        return {"text": entry.body}
    if not _TAG.search(entry.body):
        return {"text": unescape(re.sub(r"&#\d{9,}", "", entry.body))}  # Python refuses thousands of digits.
    html = fragment(entry.body)
    return {"html": html if _PARAGRAPH.search(html) else _EMPTY_LINE.sub(lambda found: found[1] or "<p>", html)}


@cache
def _columns() -> Columns:
    """The recipe's names of columns are for its tables."""
    return Columns(RawSettings())
