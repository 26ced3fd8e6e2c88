"""JSON Feed, in its versions 1 and 1.1."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from techpulse_curation.text.raw.columns import Columns
from techpulse_curation.text.raw.formats.feeds.entries import FeedEntry, FeedFacts, absolute, entry_record
from techpulse_curation.text.raw.formats.json_array import JsonArray
from techpulse_curation.text.raw.formats.json_rows import parse_leniently
from techpulse_curation.text.raw.records import UNREADABLE, Dropped, Record
from techpulse_curation.text.raw.settings import RawSettings

JSON_FEED = re.compile(
    r'\s*+\{(?:[^{]*?|(?>.*?"items"\s*+:\s*+\[).*?)"version"\s*+:\s*+"https?:\\?/\\?/jsonfeed\.org\\?/version', re.S
)

_HEAD_BYTES = 2**16
_BASE = re.compile(rb'(?<!\\)"(?:feed_url|home_page_url)"\s*+:\s*+"(https?:[^"]*+)"')


class JsonFeed(JsonArray):
    unit, path = "entry", ("items",)

    @cached_property
    def columns(self) -> Columns:
        return Columns(RawSettings(text_column="content_text", html_column="content_html"))

    def records(self) -> Iterator[Record]:
        stated = _BASE.search(self.cursor.peek(_HEAD_BYTES))
        base = absolute(stated[1].decode(errors="replace").replace("\\/", "/"), None) if stated else None
        self._facts = FeedFacts(base or self.piece.source.url)
        return super().records()

    def parse(self, frame: bytes) -> Record:
        item, surrogates = parse_leniently(frame)
        if not isinstance(item, dict):
            raise Dropped(UNREADABLE, "valid JSON, but not an object")
        authors = item.get("authors") if isinstance(item.get("authors"), list) else [item.get("author")]
        html = _first(item, "content_html")
        entry = FeedEntry(
            id=item.get("id"),
            link=_first(item, "url") or absolute(_first(item, "id") or "", None),
            title=_first(item, "title"),
            date=item.get("date_published") or item.get("date_modified"),
            body=html or _first(item, "content_text", "summary") or "",
            is_html=bool(html),
            author=", ".join(filter(None, (_first(each, "name") for each in authors or ()))),
            tags=item.get("tags") or (),
        )
        record = entry_record(entry, self._facts)
        record.edits = {**record.edits, "lone_surrogates": surrogates}
        return record


def _first(fields: Any, *names: str) -> str | None:
    values = map(fields.get, names) if isinstance(fields, dict) else ()
    return next((each for each in values if isinstance(each, str) and each.strip()), None)
