"""The file that `techpulse label` writes, for an editor or a spreadsheet."""

import csv
import io
from contextlib import suppress
from pathlib import Path
from typing import Any

from techpulse_curation.errors import UserError
from techpulse_curation.store import Row
from techpulse_curation.store.rows import json_lines, spreadsheet_cell
from techpulse_curation.store.screen import TakedownScreen
from techpulse_curation.text.classified.teaching.files import read_files
from techpulse_curation.text.classified.teaching.matching import COMPARED_CHARACTERS
from techpulse_curation.text.classified.teaching.reading import (
    COLUMNS,
    MODEL_LABELLED,
    Matter,
    has_label,
    label_columns,
)

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_OTHER_FORMATS = (".parquet", ".arrow", ".xlsx", ".xls", ".ods", ".gz", ".zst", ".bz2", ".xz", ".zip")


def blank_row(document: Row, matter: Matter) -> Row:
    """The text comes last, so that the labels are easy to find on each line."""
    blanks = dict.fromkeys([COLUMNS["topic"], COLUMNS[matter]])
    return blanks | {name: document[name] for name in ("id", "source_id", "url", "text")}


def answered(row: Row, matter: Matter, verdict: str | None, model: str) -> Row:
    labels = {name: row[name] for name in COLUMNS.values() if name in row} | {COLUMNS[matter]: verdict}
    marks = {MODEL_LABELLED: bool(verdict), "model": model if verdict else None}
    return labels | marks | {name: value for name, value in row.items() if name not in labels}


def check_replaceable(out: Path) -> None:
    """Only an earlier list of documents, on which nobody has worked yet."""
    if out.suffix.lower() in _OTHER_FORMATS:
        raise UserError(f"--out writes JSON Lines, .csv or .tsv, and not {out.suffix}")
    if not out.is_file() or not out.stat().st_size:
        return
    with suppress(UserError):
        if all(
            label_columns(row) and not has_label(row)
            for row in read_files("--out", (str(out),), TakedownScreen(())).rows
        ):
            return
    raise UserError(f"{out} holds labels or other data, which would be lost; give another --out")


def content(rows: list[Row], out: Path) -> bytes:
    if out.suffix.lower() not in _SEPARATORS:
        return json_lines(rows)
    table = io.StringIO()
    writer = csv.writer(table, delimiter=_SEPARATORS[out.suffix.lower()], quoting=csv.QUOTE_ALL)
    writer.writerows([rows[0], *(map(_cell, row.values()) for row in rows)])
    return table.getvalue().encode("utf-8-sig")  # Excel needs the mark.


def _cell(value: Any) -> Any:
    return spreadsheet_cell(value[:COMPARED_CHARACTERS] if isinstance(value, str) else value)
