"""A list as a file."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from typing import Any

from techpulse_curation.lineage.corpus.listing import Listed
from techpulse_curation.store import Row
from techpulse_curation.store.rows import json_lines, spreadsheet_cell

_OF_THE_LEDGER = ("id", "source_id", "url", "crawl", "source", "asset", "outcome", "reasons", "edits", "duplicate_of")
_COLUMNS = (*_OF_THE_LEDGER, "similarity", "detail", "signals", "title", "text")


def as_json_lines(documents: Iterable[Listed]) -> Iterator[bytes]:
    return (json_lines([_row(each)]) for each in documents)


def as_csv(documents: Iterable[Listed]) -> Iterator[bytes]:
    yield _line(_COLUMNS).encode("utf-8-sig")  # Excel needs the mark.
    for each in documents:
        yield _line(spreadsheet_cell(_flat(value)) for value in _row(each).values()).encode()


def _row(document: Listed) -> Row:
    row = document.row | {"title": document.title or None, "text": document.text or None}
    return {name: row.get(name) for name in _COLUMNS}


def _flat(value: Any) -> Any:
    return json.dumps(value) if isinstance(value, dict) else " ".join(value) if isinstance(value, list) else value


def _line(cells: Iterable[Any]) -> str:
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(cells)
    return line.getvalue()
