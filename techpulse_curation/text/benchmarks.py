"""Reads the benchmark files that a recipe names."""

import csv
import hashlib
import io
import json
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

import pyarrow as pa

from techpulse_curation.errors import UserError, first_line

Rows = Iterator[tuple[str, Any]]

_COMPRESSIONS = {".gz": "gzip", ".zst": "zstd", ".bz2": "bz2"}
_ID_FIELDS = ("task_id", "id", "question_id")
_LONGEST_ID = 60

# The module's own limit is global, and an item may be a whole article.
csv.field_size_limit(2**31 - 1)


def benchmark_digest(location: str) -> str:
    return hashlib.sha256(_read_bytes(location)).hexdigest()[:20]


def read_items(location: str) -> list[tuple[str, list[str]]]:
    """Each item's name for the ledger, and its text fields at any depth."""
    name = PurePath(location).name
    try:
        return [(f"{name}, {place}{_own_id(row)}", list(_strings(row))) for place, row in _rows(location)]
    except (OSError, ValueError, csv.Error, RecursionError) as error:
        raise UserError(f"cannot read the benchmark {location}: {first_line(error)}") from error


def _read_bytes(location: str) -> bytes:
    from fsspec.core import url_to_fs

    try:
        filesystem, path = url_to_fs(location)
        return bytes(filesystem.cat_file(path))
    except FileNotFoundError:
        raise UserError(f"the benchmark {location} does not exist") from None
    except (OSError, ValueError, ImportError) as error:
        raise UserError(f"cannot read the benchmark {location}: {error}") from error


def _rows(location: str) -> Rows:
    content, name = _read_bytes(location), PurePath(location.lower())
    if content and name.suffix in _COMPRESSIONS:
        content = pa.input_stream(pa.py_buffer(content), compression=_COMPRESSIONS[name.suffix]).read()
        name = name.with_suffix("")
    if not content.strip():
        return iter(())
    if name.suffix == ".parquet":
        return _parquet_rows(content)
    readers = {".jsonl": _json_rows, ".ndjson": _json_rows, ".json": _json_rows, ".csv": _cells, ".tsv": _cells}
    if name.suffix not in (*readers, ".txt"):
        raise ValueError("its name must end in .jsonl, .json, .parquet, .csv, .tsv or .txt, before any .gz or .zst")
    return readers.get(name.suffix, _lines)(content.decode(json.detect_encoding(content)))


def _lines(text: str) -> Rows:
    numbered = enumerate(io.StringIO(text, newline=None), 1)
    return ((f"line {number}", line) for number, line in numbered if line.strip())


def _json_rows(text: str) -> Rows:
    """Either one JSON document with a list of items, or an item on each line."""
    try:
        whole = json.loads(text)
    except json.JSONDecodeError:
        return ((place, _json_line(place, line)) for place, line in _lines(text))
    if isinstance(whole, dict):
        lists = [each for each in whole.values() if isinstance(each, list) and each and isinstance(each[0], dict)]
        whole = [item for each in lists for item in each] + [{k: v for k, v in whole.items() if v not in lists}]
    return ((f"item {number}", item) for number, item in enumerate(whole if isinstance(whole, list) else [whole], 1))


def _json_line(place: str, line: str) -> Any:
    try:
        return json.loads(line)
    except json.JSONDecodeError as error:
        raise ValueError(f"{place} is not valid JSON ({error.msg})") from None


def _cells(text: str) -> Rows:
    """A header is one more row, and too short to match anything."""
    delimiter = max("\t;|,", key=lambda candidate: _steady_cells(text, candidate))
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
    return ((f"row {number}", row) for number, row in enumerate(rows, 1))


def _steady_cells(text: str, delimiter: str) -> tuple[int, bool]:
    """How many rows this delimiter cuts into the same number of cells. A comma wins a tie."""
    widths = [len(row) for row in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter) if len(row) > 1]
    return max(map(widths.count, set(widths)), default=0), delimiter == ","


def _parquet_rows(content: bytes) -> Rows:
    import pyarrow.parquet as pq

    rows = pq.read_table(pa.BufferReader(content)).to_pylist()
    return ((f"row {number}", row) for number, row in enumerate(rows, 1))


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value.encode(errors="replace").decode()
    elif isinstance(value, dict | list | tuple):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _strings(member)


def _own_id(row: Any) -> str:
    ids = [row[name] for name in _ID_FIELDS if row.get(name) is not None] if isinstance(row, dict) else []
    return f" ({str(ids[0])[:_LONGEST_ID]})" if ids else ""
