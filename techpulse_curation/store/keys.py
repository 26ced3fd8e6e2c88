"""Crawl keys. They become folder names and Dagster partitions, and their order is the order of crawls."""

import re
from collections.abc import Iterable

from techpulse_curation.errors import UserError

_KEY = re.compile(r"(?!.*\.\.)[A-Za-z0-9]([A-Za-z0-9._-]{0,98}[A-Za-z0-9])?")


def is_valid_key(key: str) -> bool:
    return _KEY.fullmatch(key) is not None


def validate_key(key: str, what: str = "crawl key") -> str:
    if not isinstance(key, str):
        raise UserError(f"a {what} is text, so put {key} in quotes")
    if not is_valid_key(key):
        raise UserError(
            f"{key[:120]!r} is not a valid {what}: use up to 100 letters, digits, '-', '_' and single dots, "
            "with a letter or digit at each end, as in 2026-01"
        )
    return key


def order_warning(key: str, others: Iterable[str]) -> str | None:
    """Says so when `key` sorts against another key in a way that their numbers do not suggest."""
    for other in sorted(others):
        first, second = sorted((key, other))
        if _padded(first) > _padded(second):
            return (
                f"crawl keys sort as text, so {first} counts as earlier than {second}; "
                "pad numbers with zeros if that is not what you mean"
            )
    return None


def _padded(key: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(100), key)
