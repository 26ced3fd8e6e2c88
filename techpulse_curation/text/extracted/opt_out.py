"""The ways in which a publisher refuses the use of a page for training."""

import re
from collections.abc import Iterable

_NO_AI = re.compile(r"(?<![\w-])noai(?![\w-])", re.IGNORECASE)


def find_opt_out(fields: Iterable[tuple[str, str | None]]) -> str | None:
    """Names the first refusal among HTTP headers or meta tags, which come as lower-case names with their values."""
    for name, value in fields:
        if name == "tdm-reservation" and "1" in (value or "").replace(",", " ").split():
            return "tdm-reservation: 1"
        # A directive may address one crawler, such as ccbot. Whoever fetched the page, the wish is clear.
        if name.endswith(("robots", "robots-tag", "bot")) and _NO_AI.search(value or ""):
            return "noai"
    return None
