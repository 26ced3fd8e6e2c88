"""CSV and TSV, as spreadsheets save them."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from techpulse_curation.errors import UserError
from techpulse_curation.text.raw.charsets import invalid_byte
from techpulse_curation.text.raw.cursor import Cursor
from techpulse_curation.text.raw.formats.base import Format
from techpulse_curation.text.raw.formats.header import Header, find_header
from techpulse_curation.text.raw.pieces import Piece, RecordRange
from techpulse_curation.text.raw.records import UNREADABLE, Dropped, Record, too_large

# The module's own limit is global, and far lower than ours.
csv.field_size_limit(2**31 - 1)

_HEAD_BYTES = 2**16
# Reading lines again must not make the work quadratic.
_MAX_LINES_TAKEN_BACK = 2_000_000
_INVALID = re.compile("[\ud800-\udfff]")


class Delimited(Format):
    is_text = True

    @cached_property
    def header(self) -> Header | None:
        if not self.piece.span.file_offset:
            return find_header(self.cursor.peek(_HEAD_BYTES), self.columns, self.piece)
        with Piece(self.piece.source, self.recipe).open() as start:
            return find_header(start.peek(_HEAD_BYTES), self.columns, self.piece)

    def records(self) -> Iterator[Record]:
        if not (header := self.header):
            return
        lines = self._lines(header)
        while lines.begin_row() and lines.row_number != self.piece.span.stop:
            position = f"line {lines.row_number}"
            try:
                fields = _read_row(lines, header)
                if any(field.strip(" \t\x1a") for field in fields) and fields != header.fields:
                    yield header.record(fields, self.columns).at(position)
            except Dropped as dropped:
                yield dropped.record().at(position)

    def spans(self, size: int) -> list[RecordRange]:
        spans, cursor = [RecordRange()], self.cursor
        if not (cursor.plain and (header := self.header)):
            return spans
        lines = self._lines(header)
        while lines.begin_row():
            if cursor.offset - spans[-1].file_offset >= size and lines.at_cursor:
                number = lines.row_number
                spans[-1:] = replace(spans[-1], stop=number), RecordRange(number, None, cursor.offset, cursor.offset)
            with suppress(Dropped):
                _read_row(lines, header)
        return spans

    def _lines(self, header: Header) -> "_Lines":
        first = self.piece.span.first
        return _Lines(self.cursor, number=first or 1, skip=0 if first else header.line)


def _read_row(lines: "_Lines", header: Header) -> list[str]:
    try:
        fields = next(csv.reader(lines, delimiter=header.delimiter, strict=True, skipinitialspace=header.padded))
    except csv.Error as error:
        line = lines.take_back()
        if header.delimiter != "\t":
            raise Dropped(UNREADABLE, "a quote is unclosed, or not doubled") from error
        fields = line.rstrip("\r\n").split("\t")  # Many writers of TSV never quote.
    if invalid := _INVALID.search("\t".join(fields)):
        raise Dropped(UNREADABLE, invalid_byte(invalid.start()))
    return fields


class _Lines:
    """Feeds the csv module one row's lines, and takes back those that an unclosed quote has swallowed."""

    def __init__(self, cursor: Cursor, number: int, skip: int) -> None:
        self._cursor = cursor
        self._ahead: deque[str] = deque()
        self._row: list[str] = []
        self._size = self._taken_back = 0
        self.row_number = number
        for _ in range(skip):
            self._row.append(self._next_line())

    @property
    def at_cursor(self) -> bool:
        return not self._ahead

    def begin_row(self) -> bool:
        self.row_number += len(self._row)
        self._row, self._size = [], 0
        return bool(self._ahead) or not self._cursor.at_end()

    def take_back(self) -> str:
        """Returns the row's first line. The others will be read again."""
        self._taken_back += len(self._row) - 1
        if self._taken_back > _MAX_LINES_TAKEN_BACK + 10 * self.row_number:
            raise UserError(f"{self._cursor.name} has too many unclosed quotes, as on line {self.row_number}")
        self._ahead.extendleft(reversed(self._row[1:]))
        del self._row[1:]
        return self._row[0]

    def __iter__(self) -> Iterator[str]:
        while self._ahead or not self._cursor.at_end():
            self._row.append("")  # An unreadable line has a number too.
            self._row[-1] = line = self._next_line()
            self._size += len(line)
            if self._size > self._cursor.limit:
                self._skip_row()
                raise too_large(self._cursor.limit)
            yield line

    def _skip_row(self) -> None:
        """As far as the line that closes its quotes."""
        quotes = sum(line.count('"') for line in self._row)
        while quotes % 2 and (self._ahead or not self._cursor.at_end()):
            self.row_number += 1
            line = self._next_line()
            self._cursor.excuse(len(line))
            quotes += line.count('"')

    def _next_line(self) -> str:
        if not self._ahead:
            lines = self._cursor.take_through(b"\n").splitlines(keepends=True)
            self._ahead.extend(line.decode("utf-8-sig", "surrogateescape") for line in lines)
        return self._ahead.popleft()
