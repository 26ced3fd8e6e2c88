"""From a formula set in plain HTML, with italics, `sub`, `sup` and stacked fractions, to TeX."""

import re

from techpulse_curation.text.extracted.page.formulas import mathml
from techpulse_curation.text.extracted.page.formulas.element import TEXT, Element
from techpulse_curation.text.extracted.page.formulas.symbols import FUNCTIONS, as_text, in_font, symbol
from techpulse_curation.text.extracted.page.formulas.tex import join


def to_tex(element: Element, italic: bool = False) -> str:
    if element.tag == TEXT:
        return join(_word(word, italic) for word in re.findall(r"[A-Za-z]+|.", element.value, re.S))
    if element.tag == "math":
        return mathml.to_tex(element)
    if element.tag in ("style", "script") or "sr-only" in element.classes:
        return ""
    parts = [part for part in element.parts if "sr-only" not in part.classes]
    if len(parts) > 1 and "num" in parts[0].classes and "den" in parts[-1].classes:
        return rf"\frac{{{to_tex(parts[0], italic)}}}{{{to_tex(parts[-1], italic)}}}"
    if [part.tag for part in parts] == ["sup", "br", "sub"]:
        return to_tex(parts[2], italic) + to_tex(parts[0], italic)
    tex = join(to_tex(child, italic or element.tag in ("i", "em", "var")) for child in element.children)
    if element.tag in ("sub", "sup"):
        return mathml.scripts(tex.strip(), "") if element.tag == "sub" else mathml.scripts("", tex.strip())
    if element.tag in ("b", "strong"):
        return in_font(tex, "bold")
    if re.search(r"border-top|overline", element.get("style")):
        return rf"\overline{{{tex}}}"
    return tex.replace(r"\surd\overline", r"\sqrt")


def _word(word: str, italic: bool) -> str:
    if len(word) == 1:
        return symbol(word)
    return "\\" + word if word in FUNCTIONS else word if italic else as_text(word)
