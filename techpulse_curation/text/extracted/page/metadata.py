"""What a page says about itself."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from techpulse_curation.text.extracted.page.compiled import name_key
from techpulse_curation.text.extracted.page.dates import parse_day
from techpulse_curation.text.extracted.page.formulas import markers
from techpulse_curation.text.extracted.page.linked_data import LinkedData
from techpulse_curation.text.extracted.page.outline import Outline
from techpulse_curation.text.extracted.page.skeleton import Skeleton
from techpulse_curation.text.extracted.page.traits import HEADLINE, STATEMENT, TYPED
from techpulse_curation.text.extracted.page.writing import without_marks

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
    r"[/.](forums?|boards?|discuss|discussions?|threads?|questions|showthread|viewtopic)[/.]|/(t|topic|comments)/\w"
)
_ITEM_TYPE = re.compile(rb"schema\.org/(\w+)")
_WHOLE_ENTITY = re.compile(r"&#?\w{1,32};")
_META, _LINK, _SCRIPT, _TITLE, _TIME, _HTML = map(name_key, ("meta", "link", "script", "title", "time", "html"))
_PLACES = ("name", "stop", "label_start", "label_stop", "value_start", "value_stop")


class Clues(NamedTuple):
    """What helps to find the main text, besides the page's body."""

    title: str = ""
    summary: str = ""
    url: str = ""
    types: frozenset[str] = frozenset()
    """Schema.org's, and Open Graph's in lower case."""
    is_dated: bool = False
    is_article: bool = False
    is_news: bool = False
    is_thread: bool = False


class Metadata:
    """A value is decoded only when it is asked for, since most are not."""

    def __init__(self, skeleton: Skeleton) -> None:
        self._skeleton, page, tags = skeleton, skeleton.html, skeleton.tags_with(STATEMENT)
        stated: defaultdict[int, list[tuple[bytes, slice]]] = defaultdict(list)
        for name, end, label, label_stop, start, stop in zip(*(tags[each].tolist() for each in _PLACES), strict=True):
            if start < stop:
                stated[name].append((page[label:label_stop].strip().lower(), slice(start, stop)))
            elif name == _TIME:
                stated[name].append((b"", slice(end + 1, max(page.find(b"<", end, end + 100), 0))))
        self._stated = stated
        self._tags = dict(reversed(stated[_META]))
        self.language = self._first(_HTML)
        self.has_formulas = any(kind.startswith(markers.SCRIPT_TYPE.encode()) for kind, _ in stated[_SCRIPT])
        self.linked_data = LinkedData(page[place].decode() for kind, place in stated[_SCRIPT] if b"/ld" in kind)

    def __contains__(self, name: str) -> bool:
        return name.encode() in self._tags

    def tag(self, name: str) -> str:
        """The content of the first <meta> with this name, or else nothing."""
        return self._value(place) if (place := self._tags.get(name.encode())) else ""

    def all_tags(self, name: str) -> list[str]:
        return [self._value(place) for label, place in self._stated[_META] if label == name.encode()]

    def directives(self) -> Iterator[tuple[str, str]]:
        """The <meta> tags that may be addressed to crawlers."""
        return (
            (name.decode(), self._value(place))
            for name, place in self._stated[_META]
            if b"bot" in name or b"tdm" in name
        )

    def links(self, relation: bytes) -> list[str]:
        return [self._value(place) for rel, place in self._stated[_LINK] if relation in rel]

    def clues(self, url: str | None, outline: Outline) -> Clues:
        page, typed = self._skeleton.html, self._skeleton.tags_with(TYPED)
        tags = (page[start:stop] for start, stop in zip(typed["start"].tolist(), typed["stop"].tolist(), strict=True))
        item_types = map(bytes.decode, _ITEM_TYPE.findall(b" ".join(tags)))
        types = {*self.linked_data.types, *item_types, self.tag("og:type").lower()}
        is_post = any(kind.endswith(("NewsArticle", "BlogPosting")) for kind in types)
        url = (url or self.canonical_url() or "").lower()
        has_thread_address = _THREAD_ADDRESS.search(url) is not None
        return Clues(
            title=self._title(outline),
            summary=self.tag("og:description") or self.tag("description"),
            url=url,
            types=frozenset(types),
            is_dated="article:published_time" in self,
            is_article=is_post or "article" in types,
            is_news=any(kind.endswith("NewsArticle") for kind in types),
            is_thread="DiscussionForumPosting" in types or "QAPage" in types or (has_thread_address and not is_post),
        )

    def canonical_url(self) -> str | None:
        """As the page spells it, which may be relative."""
        return next(filter(None, self.links(b"canonical")), self.tag("og:url") or None)

    def date(self) -> str | None:
        """The day of publication, as YYYY-MM-DD. Only markup counts: a date in the text may be about anything."""
        return next(filter(None, map(parse_day, self._stated_dates())), None)

    def _stated_dates(self) -> Iterator[str]:
        yield from filter(None, map(self.tag, _DATE_TAGS))
        yield from self.linked_data.dates()
        yield self._first(_TIME)

    def _title(self, outline: Outline) -> str:
        """Open Graph's title comes first, because it usually lacks the site's name."""
        title = self.tag("og:title") or self._first(_TITLE)
        if not title:
            headlines = np.flatnonzero(outline.boxes["traits"][outline.blocks["box"]] & HEADLINE)
            title = without_marks("".join(outline.texts(headlines[:1])))
        return " ".join(title.split())[:MAX_TITLE_CHARACTERS]

    def _first(self, name: int) -> str:
        return self._value(self._stated[name][0][1]) if self._stated[name] else ""

    def _value(self, place: slice) -> str:
        """Only whole entities count, or `?a=1&copy=2` would get a copyright sign."""
        return _WHOLE_ENTITY.sub(lambda entity: html.unescape(entity[0]), self._skeleton.html[place].decode()).strip()
