"""Recognises a page that has nothing in a wanted language, before its main text is sought."""

from collections.abc import Collection

import pycld2

from techpulse_curation.text.language_codes import standard_code

LEAST_PERCENT = 95
LEAST_BYTES = 1000


def foreign_language(html: bytes, declared: str, wanted: Collection[str]) -> tuple[str, float] | None:
    """The language and its share, if the page declares an unwanted one, and all its text and menus bear that out."""
    declared = declared.lower().replace("_", "-").partition("-")[0]
    if not wanted or not declared or declared in wanted:  # On any other page the test would mostly be wasted.
        return None
    try:
        reliable, size, found = pycld2.detect(html)
    except pycld2.error:  # It refuses control characters.
        return None
    shares = {standard_code(code): percent for _, code, percent, _ in reversed(found) if code != "un"}
    language = standard_code(found[0][1]) if shares else ""
    is_plain = reliable and size >= LEAST_BYTES and sum(shares.values()) >= LEAST_PERCENT
    return (language, found[0][2] / 100) if is_plain and shares.keys().isdisjoint(wanted) else None
