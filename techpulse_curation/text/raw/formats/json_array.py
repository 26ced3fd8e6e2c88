"""JSON whose documents are an array inside an object, as an API's answer has them: `{"data": [...]}`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, islice

from techpulse_curation.errors import UserError
from techpulse_curation.sources.compression import ByteBlock
from techpulse_curation.text.raw.columns import MAX_NESTING
from techpulse_curation.text.raw.cursor import Cursor
from techpulse_curation.text.raw.formats.base import Format
from techpulse_curation.text.raw.formats.json_rows import JsonItems, parse_leniently
from techpulse_curation.text.raw.pieces import Piece, RecordRange
from techpulse_curation.text.raw.records import UNREADABLE, Dropped, Record

KeyPath = tuple[str, ...]

_LOOK_BYTES, _MIN_SURVEY_BYTES = 2**16, 2**20
_SAMPLED_ITEMS = 100
_MAX_KEY_BYTES = 2**10
_SEPARATORS = re.compile(rb"(?:[\s,:\0\x1a]|\xef\xbb\xbf)*+")
_LITERAL = re.compile(rb'[^",\[\]{}]*+')
_ARRAY_END = re.compile(rb'\]\s*+(,\s*+)?(["}]|\Z)')
_NEXT_OBJECT = re.compile(rb"\}[ \t\r]*+\n\s*+\{")
_CUT = "the object is cut short"


class JsonArray(JsonItems):
    """Passes the keys around the array one by one, and frames its items as `JsonItems` does."""

    path: KeyPath = ()

    @classmethod
    def within(cls, piece: Piece, cursor: Cursor) -> "JsonArray | None":
        """A reader, unless the file's first object is an ordinary row. It looks ahead, and leaves the cursor alone."""
        if not piece.recipe.json_array and _NEXT_OBJECT.search(cursor.peek(_LOOK_BYTES)):
            return None
        ahead = Cursor(_ahead(cursor), cursor.name, piece.recipe, offset=0, plain=True)
        if not (path := cls(piece, ahead)._survey()):
            if wanted := piece.recipe.json_array:
                raise UserError(
                    f"{piece.location} has no array {wanted!r}; raw.sources can set that for some files alone"
                )
            return None
        reader = cls(piece, cursor)
        reader.path = path
        return reader

    def spans(self, size: int) -> list[RecordRange]:
        return Format.spans(self, size)

    def records(self) -> Iterator[Record]:
        positions = map(self.position, count())
        try:
            while self._next_token():
                for record in self._object_records():
                    yield record.at(next(positions))
            self.cursor.raise_damage()
        except Dropped as dropped:
            yield dropped.record().at(next(positions))

    def _object_records(self) -> Iterator[Record]:
        found = False
        for path, token in self._values():
            if token == b"[" and path == self.path:
                found = True
                yield from map(self._record, self._items())
            elif token == b"[" and self._holds_documents() and not self.recipe.json_array:
                raise self._which([self.path, path])
        if not found:
            yield Dropped(UNREADABLE, f"an object without the array {_dotted(self.path)}").record()

    def _record(self, item: bytes | Dropped) -> Record:
        try:
            return item.record() if isinstance(item, Dropped) else self.parse(item) or Record(reason=UNREADABLE)
        except Dropped as dropped:
            return dropped.record()

    def _survey(self) -> KeyPath | None:
        """The array of documents. Failing that, one of objects that fills the file, so that its columns get listed."""
        wanted = self.recipe.json_array
        rows: set[KeyPath] = set()
        arrays: list[KeyPath] = []
        largest: tuple[int, KeyPath | None] = 0, None
        if self._next_token() != b"{":
            return None
        try:
            for path, token in self._values():
                start, is_array = self.cursor.offset, token == b"["
                if is_array and ".".join(path) == wanted:
                    return path
                if is_array:
                    has_objects = self.cursor.peek(256)[1:].lstrip().startswith(b"{")
                    if self._holds_documents():
                        arrays.append(path)
                    elif has_objects:
                        largest = max(largest, (self.cursor.offset - start, path))
                elif self.columns.roles(path[-1:]).payloads:
                    if len(path) == 1 and not wanted:
                        return None
                    rows.add(path[:-1])
            if self._next_token() == b"{":
                return None
        except Dropped:  # It is cut, or larger than a record. Where the name promises lines, that is one bad line.
            if self.piece.source.suffix in ("jsonl", "ndjson", "jsonlines"):
                return None
        # An array beside a text is a part of that document, as comments are of a post.
        arrays = [path for path in arrays if rows.isdisjoint(path[:depth] for depth in range(len(path)))]
        if len(set(arrays)) > 1 or (arrays and wanted):
            raise self._which(arrays)
        if arrays:
            return arrays[0]
        return largest[1] if largest[0] > self.cursor.offset / 2 and not (rows or wanted) else None

    def _which(self, paths: list[KeyPath]) -> UserError:
        wanted = self.recipe.json_array
        problem = f"has no array {wanted!r}" if wanted else "has several arrays of documents"
        found = ", ".join(map(_dotted, list(dict.fromkeys(paths))[:30]))
        return UserError(f"{self.piece.location} {problem}; set raw.json_array to one of {found}")

    def _values(self) -> Iterator[tuple[KeyPath, bytes]]:
        """Stops before each value of one object and of the objects in it. The caller may take it, or leave it."""
        cursor = self.cursor
        keys: list[str] = []
        if cursor.take(1) != b"{":
            raise Dropped(UNREADABLE, "something follows the object, and is not read")
        while True:
            if (token := self._required_token()) == b"}":
                cursor.take(1)
                if not keys:
                    return
                keys.pop()
                continue
            if token != b'"' or len(keys) > MAX_NESTING:
                raise Dropped(UNREADABLE, f"broken JSON at byte {cursor.offset:,}; the rest is not read")
            key = self._take_key()
            if (token := self._required_token()) == b"{":
                cursor.take(1)
                keys.append(key)
                continue
            start = cursor.offset
            yield (*keys, key), token
            if cursor.offset == start:
                self._pass_value(token)

    def _items(self) -> Iterator[bytes | Dropped]:
        cursor = self.cursor
        cursor.take(1)
        while not (self._required_token() == b"]" and _ARRAY_END.match(cursor.peek(256))):
            try:
                item: bytes | Dropped = self._take_item()
            except Dropped as dropped:
                item = dropped
            if not cursor.peek(1) and not self._is_document(item):
                break  # The cut gets one row, and not another for the item that it falls in.
            yield item
        if cursor.take(1) != b"]":
            raise Dropped(UNREADABLE, _CUT)

    def _holds_documents(self) -> bool:
        """Takes an array. One that is cut short is judged by what there is of it."""
        items, found = self._items(), False
        with suppress(Dropped):
            found = any(map(self._is_document, islice(items, _SAMPLED_ITEMS)))
            for _ in items:
                pass
        return found

    def _is_document(self, item: bytes | Dropped) -> bool:
        with suppress(Dropped):
            if isinstance(item, bytes) and item.startswith(b"{"):
                row = parse_leniently(item)[0]
                return any(isinstance(row[name], str) for name in self.columns.roles(tuple(row)).payloads)
        return False

    def _take_key(self) -> str:
        quoted = bytearray(self.cursor.take(1))
        self._take_string(quoted)
        with suppress(Dropped):
            return str(parse_leniently(bytes(quoted[:_MAX_KEY_BYTES]))[0])
        return "?"

    def _pass_value(self, token: bytes) -> None:
        if token == b'"':
            self._take_key()
        elif token == b"[":
            self._holds_documents()
        else:
            self.cursor.take_run(_LITERAL)

    def _next_token(self) -> bytes:
        while self.cursor.take_run(_SEPARATORS):
            pass
        return self.cursor.peek(1)

    def _required_token(self) -> bytes:
        if token := self._next_token():
            return token
        self.cursor.raise_damage()
        raise Dropped(UNREADABLE, _CUT)

    def _check_unclosed(self, start: int) -> None:
        if self.path:  # The survey's own end is not the file's.
            super()._check_unclosed(start)


def _ahead(cursor: Cursor) -> Iterator[ByteBlock]:
    """As much as one record could fill."""
    for start in range(0, max(cursor.limit, _MIN_SURVEY_BYTES), _LOOK_BYTES):
        if not (content := cursor.peek(_LOOK_BYTES, start)):
            return
        yield ByteBlock(content, None, len(content))


def _dotted(path: KeyPath) -> str:
    return repr(".".join(key[:40] for key in path))
