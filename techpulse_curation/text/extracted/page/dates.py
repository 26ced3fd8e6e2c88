"""Reads the day from a date as pages state it."""

import re
from contextlib import suppress

from techpulse_curation.times import AmbiguousDate, iso_date

# A page's date may stand among other words.
_DAY = re.compile(
    r"(?:19|20)\d\d[-/.]?\d\d?+[-/.]?\d\d?(?!\d)"
    r"|\b(?:\d\d?\w{0,2}[ -][a-z]{3,9}|[a-z]{3,9}\.? \d\d?\w{0,2}),?[ -](?:19|20)\d\d",
    re.IGNORECASE,
)


def parse_day(stated: str) -> str | None:
    """Reads 2026-01-31 and 31 January 2026 in their usual forms, but not 01/02/2026, which is ambiguous."""
    for text in (*_DAY.findall(stated[:60]), stated):
        with suppress(AmbiguousDate):
            if len(written := iso_date(text) or "") >= len("2026-01-31"):
                return written[:10]
    return None
