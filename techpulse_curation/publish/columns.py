"""One type for each column of a dataset, whatever mix of values the inputs held."""

import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from enum import StrEnum
from typing import Any

import orjson
import pyarrow as pa

_EXACT_IN_A_FLOAT = 2**53


class ColumnType(StrEnum):
    """The values are Hugging Face's names for these types."""

    BOOL = "bool"
    INT = "int64"
    FLOAT = "float64"
    STRING = "string"
    NESTED = "json"
    DATE = "date32"
    LOCAL_TIME = "timestamp[s]"
    UTC_TIME = "timestamp[s, tz=UTC]"

    @property
    def stored(self) -> "ColumnType":
        """Dates and times are written as the strings that they came as."""
        return ColumnType.STRING if self in _MOMENTS else self


Columns = Mapping[str, ColumnType]

_KIND_OF = {
    bool: ColumnType.BOOL,
    int: ColumnType.INT,
    float: ColumnType.FLOAT,
    str: ColumnType.STRING,
    list: ColumnType.NESTED,
    dict: ColumnType.NESTED,
}

# `datasets` parses these in JSON whatever the card says. Declared a string, 2026-01-05 loads as "2026-01-05 00:00:00".
_MOMENTS = (ColumnType.DATE, ColumnType.LOCAL_TIME, ColumnType.UTC_TIME)
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d(?P<time>[T ]\d\d(:\d\d){0,2}(?P<zone>Z|[+-]\d\d(:?[0-5]\d)?)?)?", re.ASCII)


def possible_kinds(value: Any) -> set[ColumnType]:
    """The types that can hold a value without loss. A string can hold anything, as JSON."""
    if value is None:
        return set(ColumnType)
    if type(value) is str:
        return {ColumnType.STRING, *_moment_kinds(value)}
    if type(value) is not int:
        return {_KIND_OF[type(value)], ColumnType.STRING}
    if abs(value) <= _EXACT_IN_A_FLOAT:
        return {ColumnType.INT, ColumnType.FLOAT, ColumnType.STRING}
    return {ColumnType.INT, ColumnType.STRING} if abs(value) < 2**63 else {ColumnType.STRING}


def _moment_kinds(text: str) -> tuple[ColumnType, ...]:
    if not (match := _MOMENT.fullmatch(text)):
        return ()
    try:
        datetime.fromisoformat(text)
    except ValueError:
        return ()
    return (
        (ColumnType.UTC_TIME,) if match["zone"] else (ColumnType.LOCAL_TIME,) if match["time"] else (ColumnType.DATE,)
    )


def common_kinds(observations: Iterable[tuple[str, set[ColumnType]]]) -> dict[str, set[ColumnType]]:
    """For each column, the types that can hold all of its values."""
    common: dict[str, set[ColumnType]] = {}
    for name, kinds in observations:
        common[name] = common.get(name, kinds) & kinds
    return common


def narrowest(kinds: set[ColumnType]) -> ColumnType:
    if kinds == set(ColumnType):  # Only nulls were seen.
        return ColumnType.STRING
    narrowest_first = (
        ColumnType.BOOL,
        ColumnType.INT,
        ColumnType.FLOAT,
        ColumnType.NESTED,
        *_MOMENTS,
        ColumnType.STRING,
    )
    return next(kind for kind in narrowest_first if kind in kinds)


def as_kind(value: Any, kind: ColumnType) -> Any:
    if value is None or _KIND_OF[type(value)] is kind.stored:
        return value
    return float(value) if kind is ColumnType.FLOAT else orjson.dumps(value).decode()


def holds(kind: ColumnType, value: Any) -> bool:
    return value is None or _KIND_OF[type(value)] is kind.stored


def arrow_type(kind: ColumnType) -> pa.DataType:
    return pa.json_() if kind is ColumnType.NESTED else pa.type_for_alias(kind.stored.value)
