"""Workbooks of Excel and OpenDocument. Each sheet is a table, with a header as a CSV file has."""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from itertools import chain, groupby, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

from techpulse_curation.engine.isolation import Isolated, StepFailure
from techpulse_curation.text.raw.columns import Columns
from techpulse_curation.text.raw.formats.base import Format, Unsupported
from techpulse_curation.text.raw.formats.header import MAX_ROWS_ABOVE, Header, NoHeader, best_header
from techpulse_curation.text.raw.formats.media import NOT_TEXT
from techpulse_curation.text.raw.formats.workbook.cells import (
    ENCRYPTED,
    TOO_MANY_CELLS,
    SheetRow,
    spill_rows,
    spilled_rows,
)
from techpulse_curation.text.raw.members import Member
from techpulse_curation.text.raw.records import TOO_LARGE, UNREADABLE, UNSUPPORTED, Dropped, Record, too_large

MAX_WORKBOOK_BYTES = 2**28
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_DAY_ZERO = datetime(1899, 12, 30)
_FIRST_DAY, _LAST_DAY = 10_000, 80_000  # In 1927 and 2119. A smaller number may be a year.
_SUFFIXES = ("xls", "xlsx", "xlsm", "xlsb", "ods")


class Workbook(Format):
    @classmethod
    def recognises(cls, head: bytes, text: str) -> bool:
        """An .xls file or an encrypted workbook, but also an old Word file, which only calamine tells apart."""
        return head.startswith(_COMPOUND_FILE)

    def records(self) -> Iterator[Record | Member]:
        with self.seekable() as stream:
            if self.cursor.plain:
                self.cursor.expansion.restart()
                self.cursor.expansion.count(self.piece.source.file.size, 0, from_file=True)
            yield from self.rows(stream)

    def rows(self, stream: BinaryIO) -> Iterator[Record]:
        with TemporaryDirectory() as folder:
            path = Path(folder, "rows")
            failure = self._spill(stream, path)
            yield from self._sheets(spilled_rows(path), self.columns)
        if failure:
            yield Dropped(failure.reason, failure.detail).record().at("the remaining sheets")

    def _spill(self, stream: BinaryIO, path: Path) -> StepFailure | None:
        """A failure after the first row costs only the rest."""
        stream.seek(0)
        if len(content := stream.read(MAX_WORKBOOK_BYTES + 1)) > MAX_WORKBOOK_BYTES:
            raise Unsupported(f"is a workbook of over {MAX_WORKBOOK_BYTES:,} bytes; save it as CSV", TOO_LARGE)
        path.touch()
        expansion, fault, failure = self.cursor.expansion, None, None
        try:
            fault = Isolated("the workbook's parser", spill_rows)(content, path, expansion.room)
        except StepFailure as error:
            failure = error
        expansion.count(0, spilled := path.stat().st_size)
        if failure and not spilled:
            raise Unsupported(f"is a workbook that is damaged or too large: {failure.detail}", failure.reason)
        if fault == ENCRYPTED:
            raise Unsupported("is encrypted; save it without a password", UNREADABLE)
        if fault == TOO_MANY_CELLS:
            raise Unsupported("is a workbook with too many cells; save it as CSV", TOO_LARGE)
        if fault and content.startswith(_COMPOUND_FILE) and self.piece.source.suffix not in _SUFFIXES:
            raise Unsupported("is an office document, but no workbook; convert it to text", NOT_TEXT)
        if fault:
            raise Unsupported("is a workbook that is damaged or cut short", UNREADABLE)
        return failure

    def _sheets(self, rows: Iterator[SheetRow], columns: Columns) -> Iterator[Record]:
        """A sheet of notes or sums is normal beside others. A workbook of nothing else is refused as a whole."""
        held: list[Record] = []
        mismatch, has_text = None, False
        for (number, name), sheet in groupby(rows, lambda row: row[:2]):
            position = f"sheet {number} ({name[:100]})"
            try:
                for record in self._sheet(sheet, columns, position):
                    has_text = True
                    yield from held
                    held.clear()
                    yield record
            except NoHeader as error:
                mismatch = mismatch or error
                held.append(Dropped(UNSUPPORTED, f"the sheet {error.detail}").record().at(position))
            except Dropped as dropped:
                has_text = True
                held.append(dropped.record().at(position))
        if mismatch and not has_text:
            raise Unsupported(mismatch.detail, message=str(mismatch))
        yield from held

    def _sheet(self, rows: Iterator[SheetRow], columns: Columns, position: str) -> Iterator[Record]:
        filled = (row for row in map(_checked, rows) if any(str(cell).strip() for cell in row.cells))
        if not (first := list(islice(filled, MAX_ROWS_ABOVE + 1))):
            return
        candidates = [Header(row.number, [str(_value(cell)) for cell in row.cells]) for row in first]
        header, limit = best_header(candidates, columns, self.piece.location), self.recipe.max_record_bytes
        roles = columns.roles(header.names)
        # The column says what these cells are, whatever their format is.
        lifted = dict(roles.lifted)
        types: dict[str | None, Callable[[Any], Any]] = {lifted.get("title"): str, lifted.get("date"): _day}
        types |= dict.fromkeys(roles.payloads, str)
        for row in chain(first, filled):
            if row.number <= header.line or row.cells == header.fields:
                continue
            cells = zip(header.names, map(_value, row.cells), strict=True)
            record = header.record([types[name](cell) if name in types else cell for name, cell in cells], columns)
            if record.size > limit:
                record = too_large(limit).record(source_id=record.source_id, url=record.url)
            yield record.at(f"{position}, row {row.number}")


def _checked(row: SheetRow) -> SheetRow:
    if row.fault == TOO_MANY_CELLS:
        raise Dropped(TOO_LARGE, "the sheet's cells span too large a grid; delete those that lie far from its table")
    if row.fault:
        raise Dropped(UNREADABLE, "the sheet is damaged")
    return row


def _day(cell: Any) -> Any:
    """A date that has lost its format is a count of days."""
    if not (isinstance(cell, int | float) and _FIRST_DAY <= cell <= _LAST_DAY):
        return cell
    moment = _DAY_ZERO + timedelta(seconds=round(cell * 86_400))
    return moment.date() if isinstance(cell, int) else moment


def _value(cell: Any) -> Any:
    """Excel has only floats, but an id of 7 should not become 7.0."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e18 else cell
