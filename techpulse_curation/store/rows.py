"""Documents as users see them: flat rows, with the input's other columns beside ours."""

import re
from collections.abc import Iterable, Iterator
from io import BytesIO
from typing import Any

import orjson
import pyarrow as pa

Row = dict[str, Any]

ROWS_AT_ONCE = 256
"""Tables become rows a piece at a time, because Python's strings can take four times the room of Arrow's."""

# The same in every asset, so that a carried column does not change its name on the way.
_OUR_COLUMNS = frozenset(
    """id source_id url crawl text html headers language title date canonical_url carried domain domain_score quality
    quality_score""".split()  # noqa: SIM905
)

# JSON allows these inside a string, but many readers take them for the end of a line.
_LINE_BREAKS = {character.encode(): f"\\u{ord(character):04x}".encode() for character in "\x85\u2028\u2029"}
_FORMULA = re.compile(r"[\t\r]|[\s\x00\ufeff]*+[-=+@＝＋－＠]")


def carried_columns(carried: str | None, taken: Iterable[str] = ()) -> dict[str, Any]:
    """A column that has the name of one of ours, or one that is `taken`, gets the prefix `input_`."""
    columns: dict[str, Any] = orjson.loads(carried) if carried else {}
    for name in sorted(columns.keys() & _OUR_COLUMNS.union(taken)):
        free_name = f"input_{name}"
        while free_name in columns:
            free_name = f"input_{free_name}"
        columns[free_name] = columns.pop(name)
    return columns


def with_nested_fields(columns: Row) -> Row:
    """With the fields of a nested column, as in `metadata.licence`."""
    nested = ((name, value) for name, value in columns.items() if isinstance(value, dict))
    return {f"{name}.{key}": each for name, value in nested for key, each in value.items()} | columns


def document_rows(documents: pa.Table) -> Iterator[Row]:
    for batch in documents.to_batches(ROWS_AT_ONCE):
        for row in batch.to_pylist(maps_as_pydicts="lossy"):
            row.update(carried_columns(row.pop("carried", None), row))
            yield row


def json_lines(rows: Iterable[Row]) -> bytes:
    content = BytesIO()
    content.writelines(map(_json_line, rows))
    return content.getvalue()


def spreadsheet_cell(value: Any) -> Any:
    """A spreadsheet would run a text that begins like a formula."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def _json_line(row: Row) -> bytes:
    line = orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE)
    for raw, escaped in _LINE_BREAKS.items():
        if raw[-1] in line:  # Looking for one byte is many times quicker.
            line = line.replace(raw, escaped)
    return line
