"""Rebuilds MathML from what MathJax drew, whose elements keep MathML's names but not its order."""

import re

from techpulse_curation.text.extracted.page.formulas.element import Element
from techpulse_curation.text.extracted.page.formulas.symbols import PIECES, words

_TOKENS = {"mi", "mn", "mo", "mtext", "ms"}
_KINDS = _TOKENS | words("""
    mrow texatom mstyle mpadded mphantom menclose mfenced mfrac msqrt mroot msub msup msubsup munder mover munderover
    mmultiscripts mtable mtr mlabeledtr mtd
""")
# The boxes in which CommonHTML puts an element's arguments, by their place in MathML.
_PLACES = {"sub": 1, "under": 1, "root": 1, "sup": 2, "over": 2}
_CODE = re.compile(r"(?:^|mjx-c)([0-9A-F]{1,5})\b")
# Letters that only their font tells from plain ones.
_FONTS = {"script": r"(?:TEX|NCM)-C\b|TeX-cal", "double-struck": "TeX-ams", "bold": "TeX-main-B"}


def rebuild(drawn: Element) -> Element:
    return Element("mrow", [element for _, element in _arguments(drawn)])


def _name(box: Element) -> str:
    name = box.get("data-mml-node") or (box.get("class").partition(" ")[0] if box.tag == "span" else box.tag)
    return name.lower().removeprefix("mjx-")


def _arguments(box: Element, place: int = 0) -> list[tuple[int, Element]]:
    """The outermost MathML elements within a box, each with the place that the boxes around it give it."""
    found: list[tuple[int, Element]] = []
    for child in box.children:
        name = _name(child)
        if name in _KINDS:
            found.append((place, _element(name, child)))
        elif name == "script":
            found += reversed(_arguments(child, 1))
        elif name not in ("surd", "labels", "label") and "data-labels" not in child.attributes:
            found += _arguments(child, _PLACES.get(name, place))
    return found


def _element(name: str, box: Element) -> Element:
    if name in _TOKENS:
        return _token(name, box)
    if name == "munderover":
        # CommonHTML draws the lower half as a `munder` of its own.
        for half in (half for child in box.children if child.tag == "mjx-box" for half in child.children):
            half.tag = "half"
    arguments = sorted(_arguments(box), key=lambda argument: argument[0])
    parts = [element for _, element in arguments]
    is_svg = box.tag == "g"
    if is_svg and name in ("msqrt", "mroot"):
        # Version 4 draws the sign first and the base last, and version 3 the other way round.
        parts = parts[:0:-1] if parts and parts[0].tag == "mo" and name == "mroot" else parts
        parts = [part for part in parts if part.value != "√"]
    elif is_svg and name == "msubsup":
        parts[1:] = parts[:0:-1]
    elif name in ("msubsup", "munderover") and len(parts) == 2 and arguments[1][0] == _PLACES["sup"]:
        parts.insert(1, Element("none"))
    elif name == "mfrac" and not any(
        "line" in _name(b) or b.tag == "rect" for b in (box.children if is_svg else box.walk())
    ):
        return Element(name, parts, {"linethickness": "0"})
    elif name == "mlabeledtr":
        parts.insert(0, Element("none"))  # The number is drawn apart.
    return Element(name, parts)


def _token(name: str, box: Element) -> Element:
    glyphs = [glyph for glyph in box.walk() if glyph.tag != "g"]
    codes = [int(code[1], 16) for glyph in glyphs if (code := _CODE.search(glyph.get("data-c") or glyph.get("class")))]
    text = "".join(chr(code) for code in codes if not 0xD800 <= code < 0xE000) or box.text
    if name == "mo" and len(text) > 1:
        # A stretched sign is drawn in pieces.
        text = PIECES.get(text[0]) or (text[0] if text[0] in "∣∥|‖–―¯→←" else text)
    fonts = "".join(f"{glyph.get(key)} " for glyph in glyphs for key in ("class", "href", "xlink:href"))
    variants = [variant for variant, font in _FONTS.items() if name == "mi" and re.search(font, fonts)]
    return Element(name, [], {"mathvariant": "".join(variants[:1])}, text)
