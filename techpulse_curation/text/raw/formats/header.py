"""Finds the header of a sheet or a CSV file, and with it the file's delimiter."""

import csv
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from techpulse_curation.errors import UserError
from techpulse_curation.text.raw.columns import Columns
from techpulse_curation.text.raw.pieces import Piece
from techpulse_curation.text.raw.records import NO_TEXT_COLUMN, UNREADABLE, Dropped, Record

_DELIMITERS = ",\t;|"
MAX_ROWS_ABOVE = 30


class NoHeader(UserError):
    """The message lists what may be a row of data, so a ledger gets only the detail."""

    detail = NO_TEXT_COLUMN


@dataclass(frozen=True)
class Header:
    line: int
    fields: list[str]
    delimiter: str = ""
    padded: bool = False
    """Whether a space follows each delimiter. Otherwise a field's leading spaces are its own."""

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Distinct, and none of them empty."""
        names: dict[str, None] = {}
        seen = Counter[str]()
        for number, field in enumerate(self.fields, start=1):
            name = distinct = field.strip() or f"column_{number}"
            while distinct in names:
                seen[name] += 1
                distinct = f"{name}_{seen[name] + 1}"
            names[distinct] = None
        return tuple(names)

    @cached_property
    def unnamed(self) -> frozenset[str]:
        return frozenset(name for name, field in zip(self.names, self.fields, strict=True) if not field.strip())

    @property
    def width(self) -> int:
        return len(self.names) - len(self.unnamed)

    def record(self, fields: list[Any], columns: Columns) -> Record:
        roles = columns.roles(self.names)
        row = dict(zip(self.names, fields, strict=False))
        if any(fields[len(self.names) :]) or row.keys().isdisjoint(roles.payloads):
            raise Dropped(UNREADABLE, f"{len(fields)} fields under a header of {len(self.names)}")
        for name in row.keys() & {*roles.ids, *roles.urls, *dict(roles.lifted).values()}:
            row[name] = row[name].strip() if isinstance(row[name], str) else row[name]
        return columns.record({name: field for name, field in row.items() if field != "" or name not in self.unnamed})


def find_header(head: bytes, columns: Columns, piece: Piece) -> Header | None:
    """The line and the delimiter that give the most columns that we know. None for an empty file."""
    lines = [line.decode("utf-8-sig", "replace") for line in head.splitlines()[: MAX_ROWS_ABOVE + 1]]
    delimiters = dict.fromkeys(("\t" if piece.source.suffix in ("tsv", "tab") else ",") + _DELIMITERS)
    candidates = [
        Header(number, _split(line, delimiter), delimiter, padded=f"{delimiter} " in line)
        for number, line in enumerate(lines, start=1)
        for delimiter in delimiters
        if line.strip()
    ]
    if not candidates and not head.strip(b"\xef\xbb\xbf\r\n\t "):
        return None
    return best_header(candidates, columns, piece.location)


def best_header(candidates: list[Header], columns: Columns, location: str) -> Header:
    best = max(candidates, key=lambda each: (_known(each, columns), each.width > 1), default=None)
    if best and (known := _known(best, columns)) and (known > 1 or _only_titles_above(best, candidates)):
        return best
    likeliest = next((each for each in candidates if each.width > 1), candidates[0] if candidates else None)
    raise NoHeader(f"{location} has {columns.mismatch(likeliest.names if likeliest else ())}")


def _split(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _known(header: Header, columns: Columns) -> int:
    roles = columns.roles(header.names)
    return 1 + len(roles.ids + roles.urls + roles.lifted) if roles.payloads else 0


def _only_titles_above(header: Header, candidates: list[Header]) -> bool:
    """A row of data may have a cell that says `text`, but then the rows above it are as wide."""
    above = (each for each in candidates if each.line < header.line)
    return all(
        each.width < max(2, header.width) for each in above if each.delimiter == header.delimiter or header.width == 1
    )
