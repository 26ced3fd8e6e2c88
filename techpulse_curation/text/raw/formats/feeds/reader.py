"""RSS, Atom and JSON Feed. Entries are found by their tags and parsed one by one, so a broken one costs no other."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import count

import webencodings
from w3lib.encoding import http_content_type_encoding

from techpulse_curation.engine.isolation import Isolated, StepFailure
from techpulse_curation.text.raw.charsets import as_utf8, file_codec
from techpulse_curation.text.raw.formats.base import Format
from techpulse_curation.text.raw.formats.feeds.entries import FeedFacts, entry_record
from techpulse_curation.text.raw.formats.feeds.json_feed import JSON_FEED, JsonFeed
from techpulse_curation.text.raw.formats.feeds.xml_entries import read_entry, read_facts
from techpulse_curation.text.raw.formats.xml_text import PROLOG, repaired
from techpulse_curation.text.raw.records import UNREADABLE, Dropped, Record, too_large

_HEAD_BYTES, _FIRST_LOOK_BYTES = 2**16, 2**14
_ROOT = re.compile(
    rf"{PROLOG}(?P<tag><(?P<name>rss|(?P<atom>(?:\w+:)?)feed(?=[^<>]*?(?i:atom)|\s*+>.*?<entry[\s>])"
    r"|(?:\w+:)?RDF(?=[^<>]*?(?:purl\.org/rss/|netscape\.com/rdf/)))(?:\s[^<>]*+)?>)",
    re.S,
)
_CHANNEL = re.compile(r"<channel(?:\s[^<>]*+)?>")
_DECLARED = re.compile(rb"""\s*+<\?xml[^<>]*?encoding\s*+=\s*+["']([\w.:-]+)""")
# Either may quote an entry's tags. One that is not closed before the next opens counts as ordinary markup.
_QUOTING = (
    r"<!\[CDATA\[(?:[^<\]]++|\](?!\]>)|<(?!!\[CDATA\[))*+(?:\]\]>|\Z)|<!--(?:[^<-]++|-(?!->)|<(?!!--))*+(?:-->|\Z)"
)


class Feed(Format):
    @classmethod
    def recognises(cls, head: bytes, text: str) -> bool:
        return bool(_ROOT.match(text) or JSON_FEED.match(text))

    def records(self) -> Iterator[Record]:
        if (codec := self._codec()) != "utf-8":
            self.cursor.convert(partial(as_utf8, codec=codec))
        head = self.cursor.peek(_HEAD_BYTES).decode(errors="surrogateescape").removeprefix("\ufeff")
        root = _ROOT.match(head)
        yield from (XmlFeed(self, root) if root else JsonFeed(self.piece, self.cursor)).records()

    def _codec(self) -> str:
        """By its mark, its declaration, its HTTP header or the recipe. What can be read as ASCII is not UTF-16."""
        head = self.cursor.peek(_HEAD_BYTES)
        declared = _DECLARED.match(head)
        served = http_content_type_encoding(self.piece.source.headers.get("content-type"))
        for label in filter(None, (declared and declared[1].decode(), served and served.replace("_", "-"))):
            if encoding := webencodings.lookup(label) or webencodings.lookup(label.replace("-", "")):
                return file_codec(head, None if encoding.name.startswith("utf") else encoding.name)
        return file_codec(head, self.recipe.encoding)


class XmlFeed:
    def __init__(self, feed: Feed, root: re.Match[str]) -> None:
        self._cursor, self._url = feed.cursor, feed.piece.source.url
        self._entry = "item" if root["atom"] is None else f"{root['atom']}entry"
        self._end = f"</{root['name']}"
        # Each entry is parsed inside these, for their namespaces and their base address.
        channel = _CHANNEL.search(root.string) if root["name"] == "rss" else None
        self._opening = _readable(root["tag"] + (channel[0] if channel else ""))
        self._closing = f"{'</channel>' * bool(channel)}{self._end}>"
        self._head = _readable(re.split(rf"<{self._entry}[\s>]", root.string[root.start("tag") :], maxsplit=1)[0])
        self._to_tag = re.compile(rf"(?:[^<]++|{_QUOTING}|<(?!/?{self._entry}[\s/>]))*+".encode())
        self._tag = re.compile(rf"<(/?){self._entry}(?:\s[^<>]*?)?(/?)>|</?{self._entry}".encode())

    def records(self) -> Iterator[Record]:
        try:
            facts = Isolated("the feed parser", read_facts)(self._head, self._url)
        except StepFailure:
            facts = FeedFacts(self._url)
        for number, frame in zip(count(1), self._frames()):
            try:
                if isinstance(frame, Dropped):
                    raise frame
                xml = self._opening + repaired(frame) + self._closing
                if not (entry := Isolated("the feed parser", read_entry)(xml)):
                    raise Dropped(UNREADABLE, "broken or cut XML")
                record = entry_record(entry, facts)
            except (Dropped, StepFailure) as drop:
                record = Record(reason=drop.reason, detail=drop.detail)
            yield record.at(f"entry {number}")

    def _frames(self) -> Iterator[bytes | Dropped]:
        cursor, is_closed = self._cursor, False
        while not cursor.at_end():
            try:
                is_closed = self._end.encode() in self._take_to_tag()
                if cursor.peek(1):
                    frame = self._take_entry()
                    is_closed = not frame.rstrip().endswith(f"</{self._entry}>".encode())  # Then its row says so.
                    yield frame
                else:
                    cursor.raise_damage()
            except Dropped as dropped:
                is_closed = True
                yield dropped
        if not is_closed:
            yield Dropped(UNREADABLE, "the feed is cut short")

    def _take_entry(self) -> bytes:
        """Through its end tag. If it has none, up to the next entry."""
        cursor = self._cursor
        opening = self._tag.match(cursor.peek(_FIRST_LOOK_BYTES))
        assert opening
        frame = cursor.take(opening.end())
        if opening[1] or opening[2]:
            return frame
        frame += self._take_to_tag()
        if (closing := self._tag.match(cursor.peek(_FIRST_LOOK_BYTES))) and closing[1]:
            return frame + cursor.take(closing.end())
        if not cursor.peek(1):
            cursor.raise_damage()
        return frame

    def _take_to_tag(self) -> bytes:
        """All before the next tag that opens or closes an entry."""
        cursor, size, end_tag = self._cursor, _FIRST_LOOK_BYTES, f"</{self._entry}>".encode()
        while True:
            window = cursor.peek(size := min(size, cursor.limit + 1))
            run = self._to_tag.match(window)
            if run and run.end() < len(window):
                return cursor.take(run.end())
            if len(window) < size or size > cursor.limit:
                break
            size *= 4
        if end_tag in window:  # A CDATA section was left open.
            return cursor.take(window.index(end_tag))
        if len(window) < size:
            return cursor.take(len(window))
        cursor.skip_to(end_tag)
        cursor.take(len(end_tag))
        raise too_large(cursor.limit)


def _readable(markup: str) -> str:
    return repaired(markup.encode(errors="replace"))
