"""Limits on markup, which bound the time and the memory that a page can take."""

MAX_TAGS = 200_000
MAX_DEPTH = 10_000
MAX_ATTRIBUTES = 5000
MAX_NAMES = 20_000
"""Of tags and attributes, on a page with formulas."""
MAX_TAG_BYTES = 2**26
"""Of all opening tags, with the copies that a parser makes of misnested ones, on a page with formulas."""

TOO_MANY_TAGS = f"the page has more than {MAX_TAGS:,} tags"
TOO_DEEP = f"the page's tags are nested more than {MAX_DEPTH:,} deep"
TOO_MANY_ATTRIBUTES = f"a tag has more than {MAX_ATTRIBUTES:,} attributes"
TOO_MANY_NAMES = f"the page has more than {MAX_NAMES:,} different names of tags and attributes"
TOO_MUCH_MARKUP = f"the page's tags and the parser's copies of them take more than {MAX_TAG_BYTES >> 20} MiB"


class LimitError(Exception):
    """A page is past a documented limit."""
