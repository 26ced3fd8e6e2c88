"""What a page says about itself."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from selectolax.lexbor import LexborHTMLParser

MAX_TITLE_CHARACTERS = 1000

_DATE_TAGS = (
    "article:published_time",
    "og:published_time",
    "datepublished",
    "citation_publication_date",
    "citation_date",
    "dcterms.issued",
    "dc.date.issued",
    "dcterms.created",
    "parsely-pub-date",
    "pubdate",
    "publishdate",
    "publish-date",
    "publish_date",
    "dcterms.date",
    "dc.date",
    "date",
)
_THREAD_ADDRESS = re.compile(
    r"[/.](forums?|boards?|discuss|discussions?|threads?|questions|showthread|viewtopic)[/.]|/(t|topic|comments)/\w",
    re.I,
)
_LINKED_DATA_DATE = re.compile(r'"datePublished"\s*:\s*"([^"]{8,60})"')
_YEAR_FIRST = re.compile(r"((?:19|20)\d\d)[-/.]?(\d\d?+)[-/.]?(\d\d?)(?!\d)")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH_NAME = re.compile(rf"\b({'|'.join(_MONTHS)})")
_DAY = re.compile(r"(?<![\d:])\d\d?(?![\d:])")
_YEAR = re.compile(r"\b(?:19|20)\d\d")


@dataclass(frozen=True)
class Clues:
    """What helps to find the main text, besides the page's body."""

    title: str = ""
    summary: str = ""
    is_article: bool = False
    is_thread: bool = False


class Metadata:
    def __init__(self, tree: LexborHTMLParser) -> None:
        self._tree = tree
        self.all_tags = _meta_tags(tree)
        self._tags = dict(reversed(self.all_tags))  # The first of each name.
        scripts = tree.tags("script")
        self._linked_data = [script.text() for script in scripts if script.attrs.get("type") == "application/ld+json"]

    def clues(self, url: str | None) -> Clues:
        tags = self._tags
        kinds = " ".join([*self._linked_data, *(node.attrs.sget("itemtype") for node in self._tree.css("[itemtype]"))])
        is_news = "NewsArticle" in kinds or "BlogPosting" in kinds
        has_thread_address = _THREAD_ADDRESS.search(url or tags.get("og:url", "")) is not None
        return Clues(
            title=self._title(),
            summary=tags.get("og:description") or tags.get("description", ""),
            is_article=is_news or tags.get("og:type") == "article",
            is_thread="DiscussionForumPosting" in kinds or "QAPage" in kinds or (has_thread_address and not is_news),
        )

    def canonical_url(self) -> str | None:
        """As the page spells it, which may be relative."""
        for link in self._tree.tags("link"):
            if "canonical" in link.attrs.sget("rel").lower().split() and (address := link.attrs.sget("href").strip()):
                return address
        return self._tags.get("og:url")

    def date(self) -> str | None:
        """The day of publication, as YYYY-MM-DD. Only markup counts: a date in the text may be about anything."""
        for name in _DATE_TAGS:
            if name in self._tags and (day := _parse_day(self._tags[name])):
                return day
        for script in self._linked_data:
            if (stated := _LINKED_DATA_DATE.search(script)) and (day := _parse_day(stated[1])):
                return day
        for time in self._tree.tags("time")[:1]:
            return _parse_day(time.attrs.sget("datetime") or time.text())
        return None

    def _title(self) -> str:
        """Open Graph's title comes first, because it usually lacks the site's name."""
        title = self._tags.get("og:title") or _first_text(self._tree, "title") or _first_text(self._tree, "h1")
        return " ".join(title.split())[:MAX_TITLE_CHARACTERS]


def _meta_tags(tree: LexborHTMLParser) -> list[tuple[str, str]]:
    """Each tag's lower-case name with its content."""
    tags = []
    for node in tree.tags("meta"):
        values = node.attributes
        name = values.get("name") or values.get("property") or values.get("itemprop") or values.get("http-equiv")
        if name and (content := values.get("content")):
            tags.append((name.strip().lower(), content.strip()))
    return tags


def _first_text(tree: LexborHTMLParser, tag: str) -> str:
    """An icon's <title> is not the page's."""
    return next((node.text().strip() for node in tree.tags(tag) if node.parent and node.parent.tag != "svg"), "")


def _parse_day(stated: str) -> str | None:
    """Reads 2026-01-31 and 31 January 2026 in their usual forms, but not 01/02/2026, which is ambiguous."""
    stated = stated[:60].lower()
    with suppress(ValueError):
        if (month := _MONTH_NAME.search(stated)) and (day := _DAY.search(stated)) and (year := _YEAR.search(stated)):
            return date(int(year[0]), _MONTHS.index(month[0]) + 1, int(day[0])).isoformat()
        if numbers := _YEAR_FIRST.match(stated):
            return date(*map(int, numbers.groups())).isoformat()
    return None
