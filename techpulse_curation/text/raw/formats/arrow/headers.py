"""What an Arrow file says of a batch before it is read. pyarrow tells that only once it has unpacked the batch.

The numbers of the fields are those of Message.fbs and File.fbs in Arrow's specification.
"""

import io
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO, NamedTuple

MAGIC = b"ARROW1"
MARKER = b"\xff\xff\xff\xff"
END_MARKER = MARKER + bytes(4)

_DICTIONARY, _BATCH = 2, 3
_MOST_HEADER_BYTES = 2**22
_SEARCH_BYTES = 2**16
_PREFIX = re.compile(MARKER + rb"(?=[^\xff]..\0)", re.DOTALL)


class BatchHeader(NamedTuple):
    rows: int | None
    """None for a dictionary, whose values later batches refer to."""
    size: int
    """Once unpacked."""
    stop: int
    """Where the next message begins."""


def header_at(stream: BinaryIO, start: int) -> BatchHeader | None:
    """None if no batch or dictionary begins there."""
    with suppress(struct.error, ValueError):
        stream.seek(_plausible(start))
        marker, length = struct.unpack("<4sI", stream.read(8))
        if marker != MARKER or length % 8 or length > _MOST_HEADER_BYTES:
            return None
        message, body = _FlatTable(stream.read(length), 0), start + 8 + length
        kind, size = message.number(1, "B"), _plausible(message.number(3, "q"))
        if kind not in (_DICTIONARY, _BATCH):
            return None
        batch = message.table(2) if kind == _BATCH else message.table(2).table(1)
        unpacked = _unpacked_size(stream, body, batch.structs(2, "qq")) if batch.has(3) else 0
        rows, stop, size = batch.number(0, "q"), body + size, max(size, unpacked)
        first_column_rows, _ = next(batch.structs(1, "qq"), (None, None))
        if 0 <= rows == first_column_rows <= size + 2**16:
            return BatchHeader(rows if kind == _BATCH else None, size, stop)
    return None


def next_header(stream: BinaryIO, start: int) -> int | None:
    """Where reading can go on after damage."""
    while True:
        stream.seek(start)
        block = stream.read(_SEARCH_BYTES)
        for candidate in _PREFIX.finditer(block):
            if header_at(stream, start + candidate.start()):
                return start + candidate.start()
        if len(block) < _SEARCH_BYTES:
            return None
        start += len(block) - len(END_MARKER)


def footer_offsets(stream: BinaryIO) -> tuple[list[int], list[int]]:
    """Where the dictionaries and the batches begin, in a file whose footer pyarrow has accepted."""
    end = stream.seek(-4 - len(MAGIC), io.SEEK_END)
    length = int.from_bytes(stream.read(4), "little")
    stream.seek(end - length)
    footer = _FlatTable(stream.read(length), 0)
    dictionaries, batches = ([offset for (offset,) in footer.structs(field, "q16x")] for field in (2, 3))
    return dictionaries, batches


def _unpacked_size(stream: BinaryIO, body: int, buffers: Iterator[tuple[int, ...]]) -> int:
    """A compressed buffer begins with its full size, or with -1 if it was left as it is."""
    total = 0
    for offset, length in buffers:
        if length:
            stream.seek(body + _plausible(offset))
            total += max(length, int.from_bytes(stream.read(8), "little", signed=True))
    return total


def _plausible(offset: int) -> int:
    """A file system refuses to seek much further."""
    if not 0 <= offset < 2**40:
        raise ValueError("no offset in a file")
    return offset


class _FlatTable:
    """The table of a FlatBuffer that the offset at `pointer` leads to."""

    def __init__(self, content: bytes, pointer: int) -> None:
        self._content = content
        self._start = pointer + self._read("I", pointer)
        self._vtable = self._start - self._read("i", self._start)

    def has(self, field: int) -> bool:
        return self._place(field) != self._start

    def number(self, field: int, code: str) -> int:
        return self._read(code, self._place(field)) if self.has(field) else 0

    def table(self, field: int) -> "_FlatTable":
        return _FlatTable(self._content, self._place(field))

    def structs(self, field: int, codes: str) -> Iterator[tuple[Any, ...]]:
        vector, shape = self._place(field) + self.number(field, "I"), struct.Struct(f"<{codes}")
        count = self._read("I", vector) if self.has(field) else 0
        return shape.iter_unpack(self._content[vector + 4 : vector + 4 + count * shape.size])

    def _place(self, field: int) -> int:
        entry = 4 + 2 * field
        return self._start + (self._read("H", self._vtable + entry) if entry < self._read("H", self._vtable) else 0)

    def _read(self, code: str, position: int) -> int:
        value: int = struct.unpack_from(f"<{code}", self._content, position)[0]
        return value
