"""One spelling for a moment, which sorts as the time does, and one for a date as people write it."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from email.utils import parsedate_to_datetime
from functools import cache, lru_cache
from typing import Any

_ISO = re.compile(r"(\d{4})([-/.])(\d\d)\2(\d\d)([T ].{1,40}?)?(?: ?(?:UTC|GMT))?", re.IGNORECASE)
_COMPACT = re.compile(r"((?:19|20)\d{6})(?:T?(\d{6})Z?)?")
_HTTP = re.compile(r"(?:[A-Z][a-z]{2}, )?\d\d? [A-Z][a-z]{2} \d{4} \d\d:\d\d:\d\d (?:GMT|UTC|[+-]\d{4})")
# Seconds since 1970, or thousandths, millionths or billionths of them. From 2001 to 2033 the length tells which.
_EPOCH = re.compile(r"(1\d{9})(?:\d{3}){0,3}(?:\.\d+)?")

_MAX_DATE_CHARACTERS = 100
_STANDARD = re.compile(r"[1-9]\d{3}-\d\d-\d\d(?:T\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?)?", re.ASCII)
_YEAR_OR_MONTH = re.compile(r"(?:19|20)\d\d(?:-(?:0[1-9]|1[0-2]))?", re.ASCII)
_SERIAL = re.compile(r"[2-5]\d{4}(?:\.\d+)?")  # A spreadsheet's count of days, from 1900 or from 1904.
_YEAR_FIRST = re.compile(r"\d{4}([-/. ])\d\d?\1\d|(?:19|20)\d{6}(?:T|(?:\d{6})?$)")
_THREE_NUMBERS = re.compile(r"(?<![\d:])\d\d?([-/. ])\d\d?\1(?:\d{4}\b|\d\d\b(?!:))")
_EAST_ASIAN = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]")
# JavaScript's `GMT+0100 (Central European Time)`, which dateutil would take for an hour behind.
_SCRIPT_ZONE = re.compile(r"(?:GMT|UTC) ?([+-][\d:]+)(?: \(.*\))?")
_ZONES = {
    name: hours * 3600
    for name, hours in {
        "UT": 0,
        "EDT": -4,
        "EST": -5,
        "CDT": -5,
        "CST": -6,
        "MDT": -6,
        "MST": -7,
        "PDT": -7,
        "PST": -8,
    }.items()
}


def utc_time(value: object) -> str | None:
    """As in `2024-01-31T09:30:00Z`. A time without a zone is in UTC. What could mean two times, or none, gives None."""
    with suppress(ValueError, OverflowError):
        if moment := _parsed(value.isoformat() if isinstance(value, date) else str(value).strip()):
            moment = moment.astimezone(UTC) if moment.tzinfo else moment
            return moment.replace(tzinfo=None).isoformat(timespec="seconds") + "Z"
    return None


def _parsed(text: str) -> datetime | None:
    if found := _ISO.fullmatch(text):
        return datetime.fromisoformat(f"{found[1]}-{found[3]}-{found[4]}{found[5] or ''}".upper())
    if found := _COMPACT.fullmatch(text):
        return datetime.fromisoformat(f"{found[1]}T{found[2] or '00'}")
    if found := _EPOCH.fullmatch(text):
        return datetime(1970, 1, 1) + timedelta(seconds=int(found[1]))
    return parsedate_to_datetime(text) if _HTTP.fullmatch(text) else None


class AmbiguousDate(ValueError):
    """It could be either of two days, as 01/02/2024 could."""


def iso_date(value: object) -> str | None:
    """In ISO 8601, and no more exact than it was stated: `2024-01`, `2024-01-31` or `2024-01-31T09:30:00+01:00`.

    It stays in its own zone, so that it begins with the day that was meant. What is no date gives None.
    """
    text = value.isoformat() if isinstance(value, date) else str(value).strip()
    if len(text) > _MAX_DATE_CHARACTERS:
        return None
    if _EPOCH.fullmatch(text):
        return utc_time(text)
    if _SERIAL.fullmatch(text):
        raise AmbiguousDate
    if _YEAR_OR_MONTH.fullmatch(text):
        return text
    with suppress(ValueError):
        if _STANDARD.fullmatch(text) and datetime.fromisoformat(text):
            return text
    readings = _readings(_EAST_ASIAN.sub(r"\1-\2-\3 ", " ".join(text.split())))
    if len(readings) > 1:
        raise AmbiguousDate
    return next(iter(readings), None)


@lru_cache(maxsize=4096)
def _readings(text: str) -> frozenset[str]:
    """What the text means in each order of day, month and year that it may be in."""
    text = _SCRIPT_ZONE.sub(r"\1", text)
    if _YEAR_FIRST.match(text):
        orders = [(False, True)]
    elif _THREE_NUMBERS.search(text):
        orders = [(False, False), (True, False), (False, True)]
    elif any(_date_parser().info.month(word) for word in re.findall("[A-Za-z]+", text)):
        orders = [(True, False)]
    else:
        return frozenset()
    return frozenset(filter(None, (_reading(text, *order) for order in orders)))


def _reading(text: str, day_first: bool, year_first: bool) -> str | None:
    """dateutil fills in what a text lacks from a default, so two defaults show what it has."""
    try:
        one, other = (
            _date_parser().parse(text, default, tzinfos=_zone, dayfirst=day_first, yearfirst=year_first)
            for default in (datetime(2000, 1, 1, 0), datetime(2004, 3, 22, 1))
        )
        written = one.isoformat().replace("+00:00", "Z")
    except (ValueError, ArithmeticError):
        return None
    if (one.year, one.month) != (other.year, other.month) or one.year < 1000:
        return None
    if one.day != other.day:
        return written[:7] if written[:4] in text else None
    return written if one.hour == other.hour else written[:10]


def _zone(name: str | None, seconds: int | None) -> int | None:
    """A name that RFC 822 does not have says nothing sure. Left to itself, dateutil would ask the machine's zone."""
    return seconds if seconds is not None or not name else _ZONES.get(name)


@cache
def _date_parser() -> Any:
    from dateutil.parser import parser, parserinfo

    class FixedCentury(parserinfo):
        def convertyear(self, year: int, century_specified: bool = False) -> int:
            """As POSIX reads two digits. dateutil would go by the clock."""
            return year if year >= 100 or century_specified else year + (2000 if year < 69 else 1900)

    return parser(FixedCentury())
