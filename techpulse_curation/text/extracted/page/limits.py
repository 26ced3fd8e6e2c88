"""Limits on markup, checked before parsing, whose time grows with the square of depth and of a tag's attributes."""

import re
from collections import Counter

import numpy as np

MAX_TAGS = 200_000
MAX_DEPTH = 10_000
MAX_ATTRIBUTES = 5000

_TAG = re.compile(
    rb"<!--.*?(?:-->|\Z)|<(script|style|textarea)\b.*?(?:</\1|\Z)|<(/?)([a-z][^\s/>]*+)[^>]*+", re.I | re.S
)
_TAG_START = re.compile(rb"<[A-Za-z]")
_ATTRIBUTE = r"""[\s/]*+[^\s/>=]++(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s>]*+))?+"""
_CROWDED_TAG = re.compile(rf"<[a-z][^\s/>]*+(?:{_ATTRIBUTE}){{{MAX_ATTRIBUTES + 1}}}".encode(), re.I)
# Elements that are empty, or that the next of their kind closes.
_NEVER_NESTED = frozenset(
    b"""area base br col embed hr img input link meta param source track wbr
    a dd dt li option p td th tr circle ellipse line path polygon polyline rect stop use""".split()
)


class LimitError(Exception):
    """A page is past a documented limit."""


def check_markup(html: bytes) -> None:
    tags = np.count_nonzero(np.frombuffer(html, np.uint8) == ord("<"))  # Ten times as quick as `count`.
    if tags > MAX_TAGS:
        raise LimitError(f"the page has more than {MAX_TAGS:,} tags")
    if tags > MAX_DEPTH and tags - html.count(b"</") > MAX_DEPTH:
        _check_depth(html)
    _check_attributes(html)


def _check_depth(html: bytes) -> None:
    unclosed: Counter[bytes] = Counter()
    depth = 0
    for _, closes, name in _TAG.findall(html):
        name = name.lower()
        if not name or name in _NEVER_NESTED or (closes and not unclosed[name]):
            continue
        step = -1 if closes else 1
        unclosed[name] += step
        depth += step
        if depth > MAX_DEPTH:
            raise LimitError(f"the page's tags are nested more than {MAX_DEPTH:,} deep")


def _check_attributes(html: bytes) -> None:
    """Such a tag is so long that it covers a whole stretch of this grid, which is far quicker to look for."""
    checked = 0
    for start in range(0, len(html), MAX_ATTRIBUTES):
        if start < checked or html.find(b">", start, start + MAX_ATTRIBUTES) >= 0:
            continue
        opening, closing = html.rfind(b">", 0, start) + 1, html.find(b">", start)
        checked = closing if closing >= 0 else len(html)
        tag = _TAG_START.search(html, opening, checked)
        if tag and _CROWDED_TAG.match(html, tag.start()) and not _follows_script_tag(html, opening):
            raise LimitError(f"a tag has more than {MAX_ATTRIBUTES:,} attributes")


def _follows_script_tag(html: bytes, position: int) -> bool:
    return b"<script" in html[html.rfind(b"<", 0, position) : position].lower()
