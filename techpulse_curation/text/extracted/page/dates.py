"""Reads the day from a date as pages state it."""

import re
from contextlib import suppress
from datetime import date

_YEAR_FIRST = re.compile(r"((?:19|20)\d\d)[-/.]?(\d\d?+)[-/.]?(\d\d?)(?!\d)")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH_NAME = re.compile(rf"\b({'|'.join(_MONTHS)})")
_DAY = re.compile(r"(?<![\d:])\d\d?(?![\d:])")
_YEAR = re.compile(r"\b(?:19|20)\d\d")


def parse_day(stated: str) -> str | None:
    """Reads 2026-01-31 and 31 January 2026 in their usual forms, but not 01/02/2026, which is ambiguous."""
    stated = stated[:60].lower()
    with suppress(ValueError):
        if (month := _MONTH_NAME.search(stated)) and (day := _DAY.search(stated)) and (year := _YEAR.search(stated)):
            return date(int(year[0]), _MONTHS.index(month[0]) + 1, int(day[0])).isoformat()
        if numbers := _YEAR_FIRST.match(stated):
            return date(*map(int, numbers.groups())).isoformat()
    return None
