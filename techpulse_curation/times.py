"""One spelling for a moment, which reads as a date and sorts as the time does."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from email.utils import parsedate_to_datetime

_ISO = re.compile(r"(\d{4})([-/.])(\d\d)\2(\d\d)([T ].{1,40}?)?(?: ?(?:UTC|GMT))?", re.IGNORECASE)
_COMPACT = re.compile(r"((?:19|20)\d{6})(?:T?(\d{6})Z?)?")
_HTTP = re.compile(r"(?:[A-Z][a-z]{2}, )?\d\d? [A-Z][a-z]{2} \d{4} \d\d:\d\d:\d\d (?:GMT|UTC|[+-]\d{4})")
# Seconds since 1970, or thousandths, millionths or billionths of them. From 2001 to 2033 the length tells which.
_EPOCH = re.compile(r"(1\d{9})(?:\d{3}){0,3}(?:\.\d+)?")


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
