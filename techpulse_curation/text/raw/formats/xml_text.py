"""What feeds and dumps have in common: XML that is read a record at a time, and HTML that is all content."""

import re
from html.entities import html5

from techpulse_curation.text.raw.charsets import utf8_text

PROLOG = r"(?:\s++|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*+(?:\[.*?\]\s*+)?>)*+"
"""All that may stand before the root element. It needs `re.DOTALL`."""

_FORBIDDEN = "\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff"
_SLIP = re.compile(
    r"(?P<kept><!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!(?:lt|gt|amp|quot|apos|#xA|#xD);)"
    r"(?:#(?P<number>[0-9]{1,7}|[xX][0-9a-fA-F]{1,6});|(?P<name>\w{1,32};))?",
    re.S,
)
_CONTROL = re.compile(f"[{_FORBIDDEN}\ud800-\udfff]")
_HEAD = re.compile(r"<!doctype[^<>]*+>|<(head|title)[\s>](?:[^<]++|<(?!/?\1[\s>]))*+</\1>", re.I)
_PAGE_TAG = re.compile(r"<(/?)(?:html|head|body|title|main|nav)(?=[\s/>])", re.I)


def repaired(frame: bytes) -> str:
    """Mends what browsers and feed readers forgive: a bare `&`, HTML's entities and control characters.

    An entity that the file declares for itself stays as its name, so none is ever expanded.
    """
    return _CONTROL.sub("", _SLIP.sub(_mended, utf8_text(frame)))


def _mended(found: re.Match[str]) -> str:
    if number := found["number"]:
        point = int(number[1:], 16) if number[0] in "xX" else int(number)
        return "" if point > 0x10FFFF or _CONTROL.match(chr(point)) else f"&#{point};"
    if found["name"] in html5:
        return "".join(f"&#{ord(each)};" for each in html5[found["name"]])
    return found["kept"] or f"&amp;{found['name'] or ''}"


def fragment(html: str) -> str:
    """Without the tags of a whole page, in which `extracted` would look for the main text and leave out the rest."""
    return _PAGE_TAG.sub(r"<\1div", _HEAD.sub("", html))
