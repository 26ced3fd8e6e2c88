"""Has calamine read a workbook. It runs in a child process, since it holds each sheet's whole grid in memory."""

import io
import pickle
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum

ENCRYPTED, DAMAGED, TOO_MANY_CELLS = "encrypted", "damaged", "too many cells"


class SheetRow(NamedTuple):
    sheet: int
    name: str
    number: int
    """0 stands for the whole sheet, which then has a fault."""
    cells: list[Any]
    fault: str | None = None


def spill_rows(content: bytes, path: Path, most_bytes: int) -> str | None:
    """Writes the rows that are not empty, and stops once past the limit. Returns the whole workbook's fault, if any."""
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    except CalamineError:
        return _why_unread(content, path.with_name("workbook"))
    with path.open("wb") as spill:
        for row in _rows(workbook):
            spill.write(pickle.dumps(row))
            spill.flush()  # The next sheet may end the process.
            if spill.tell() > most_bytes:
                break
    return None


def spilled_rows(path: Path) -> Iterator[SheetRow]:
    with path.open("rb") as spill:
        try:
            while True:
                yield pickle.load(spill)
        except (EOFError, pickle.UnpicklingError):
            return


def _rows(workbook: CalamineWorkbook) -> Iterator[SheetRow]:
    for index, sheet in enumerate(workbook.sheets_metadata):
        if sheet.typ != SheetTypeEnum.WorkSheet:
            continue
        try:
            for number, cells in enumerate(workbook.get_sheet_by_index(index).iter_rows(), start=1):
                if cells.count("") < len(cells):
                    yield SheetRow(index + 1, sheet.name, number, cells)
        except (CalamineError, ValueError, OverflowError) as error:
            yield SheetRow(index + 1, sheet.name, 0, [], _fault(error))


def _why_unread(content: bytes, copy: Path) -> str:
    """calamine gives the cause only when a file's suffix tells it the format."""
    copy.write_bytes(content)
    for suffix in (".xlsx", ".xls", ".ods"):
        try:
            CalamineWorkbook.from_path(copy := copy.rename(copy.with_suffix(suffix))).close()
        except CalamineError as error:
            if (fault := _fault(error)) != DAMAGED:
                return fault
    return DAMAGED


def _fault(error: Exception) -> str:
    if isinstance(error, PasswordError):
        return ENCRYPTED
    return TOO_MANY_CELLS if "limit exceeded" in str(error).lower() else DAMAGED
