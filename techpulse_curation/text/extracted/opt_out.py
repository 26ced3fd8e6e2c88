"""The ways in which a publisher refuses the use of a page for training."""

import re
from collections.abc import Iterable

_NO_AI = re.compile(r"(?<![\w-])noai(?![\w-])", re.IGNORECASE)
_NO_IMAGE_AI = re.compile(r"(?<![\w-])no(image)?ai(?![\w-])", re.IGNORECASE)


def find_opt_out(fields: Iterable[tuple[str, str | None]], *, of_pictures: bool = False) -> str | None:
    """Names the first refusal among HTTP headers or meta tags, which come as lower-case names with their values."""
    refusal = _NO_IMAGE_AI if of_pictures else _NO_AI
    for name, value in fields:
        if name == "tdm-reservation" and "1" in (value or "").replace(",", " ").split():
            return "tdm-reservation: 1"
        # A directive may address one crawler, such as ccbot. Whoever fetched the page, the wish is clear.
        if name.endswith(("robots", "robots-tag", "bot")) and (found := refusal.search(value or "")):
            return found[0].lower()
    return None
