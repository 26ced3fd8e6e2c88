"""Rebuilds MathML from KaTeX's spans, which stack the parts of a fraction or of scripts from the bottom up."""

import re
from collections import defaultdict

from techpulse_curation.text.extracted.page.formulas.element import TEXT, Element
from techpulse_curation.text.extracted.page.formulas.symbols import PIECES

_VARIANTS = {
    "mathbb": "double-struck",
    "mathbf": "bold",
    "boldsymbol": "bold-italic",
    "mathcal": "script",
    "mathscr": "script",
    "mathfrak": "fraktur",
    "mathsf": "sans-serif",
    "mathtt": "monospace",
    "mathrm": "normal",
}
# Some signs are pictures, and only their size tells them apart.
_FENCES_BY_WIDTH = {"875": "()", "667": "[]", "333": "||", "556": "‖‖"}
_TILDE_HEIGHTS = {"260", "286", "306", "312"}


def rebuild(span: Element) -> Element:
    if span.tag == TEXT:
        return Element("mi", value=span.value)
    classes = _classes(span)
    layers = _layers(span)
    if "mfrac" in classes and layers:
        thickness = {"linethickness": "0"} if len(layers) == 2 else {}
        return Element("mfrac", [rebuild(layer) for layer in layers[::-1][:: max(1, len(layers) - 1)]], thickness)
    if "sqrt" in classes and layers:
        index = [rebuild(part) for part in span.parts if "root" in _classes(part)]
        return Element("mroot" if index else "msqrt", [rebuild(layers[0]), *index])
    if classes & {"accent", "overline"} and len(layers) == 2:
        return Element("mover", [rebuild(layers[0]), _mark(layers[1], "‾")])
    if classes & {"accentunder", "underline"} and len(layers) == 2:
        return Element("munder", [rebuild(layers[1]), _mark(layers[0], "_")])
    if classes & {"op-limits", "mover", "munder", "x-arrow"} and layers:
        return _stack(layers, classes)
    if "mtable" in classes:
        return _table(span)
    if classes & {"mopen", "mclose"} and span.parts and "mult" in span.parts[0].classes:
        sign = _FENCES_BY_WIDTH.get(_size(span)[0], "||")["mclose" in classes]
        return Element("mo", value=next((PIECES[piece] for piece in span.text if piece in PIECES), sign))
    if "tag" in classes:
        return Element("mrow", [Element("mspace", [], {"width": "1em"}), Element("mtext", value=span.text)])
    if "text" in classes and not span.find("vlist"):
        return Element("mtext", value=span.text)
    if "mop" in classes and span.text.isalpha():
        return Element("mo", value=span.text)
    if span.parts and "msupsub" in span.parts[-1].classes:
        *base, scripts = span.parts
        stacked = [rebuild(layer) for layer in _layers(scripts)]
        # Only a stack that reaches below the baseline has a second row.
        lowered = len(stacked) > 1 or any("vlist-t2" in part.classes for part in scripts.parts)
        return Element("msubsup" if lowered else "msup", [Element("mrow", [*map(rebuild, base)]), *stacked])
    if all(child.tag == TEXT for child in span.children):
        variant = next((_VARIANTS[name] for name in _VARIANTS if name in classes), "italic")
        return Element("mi", [], {"mathvariant": variant}, span.text)
    return Element("mphantom" if "transparent" in span.get("style") else "mrow", [*map(rebuild, span.parts)])


def _classes(span: Element) -> set[str]:
    """Later versions put a prefix on some."""
    return {name.removeprefix("katex-") for name in span.classes}


def _layers(span: Element) -> list[Element]:
    for name in ("vlist-t", "vlist-r", "vlist"):
        span = next((part for part in span.parts if name in part.classes), span)
    return [layer for layer in span.parts if layer.get("style")] if "vlist" in span.classes else []


def _size(span: Element) -> list[str]:
    picture = span.find("svg") or span
    return ["", "", *(picture.get("viewBox") or picture.get("viewbox")).split()][-2:]


def _mark(layer: Element, line: str) -> Element:
    width, height = _size(layer)
    drawn = line if not width else "~" if height in _TILDE_HEIGHTS else "→" if width in ("471", "400000") else "^"
    return Element("mo", value=layer.text.strip("\u200b") or drawn)


def _stack(layers: list[Element], classes: set[str]) -> Element:
    """Limits are the layers in a smaller size. A brace or an arrow is a picture, without text."""
    drawn = "→" if "x-arrow" in classes else "⏟" if "munder" in classes else "⏞"
    parts = [rebuild(layer) if layer.text else Element("mo", value=drawn) for layer in layers]
    limits = [
        any("sizing" in _classes(part) for part in layer.parts) if layer.text else drawn != "→" for layer in layers
    ]
    base = limits.index(False) if False in limits else 0
    under, over = parts[:base], parts[base + 1 :]
    if drawn == "→":  # An arrow's labels come over it first, then under it.
        under, over = over, under
    return Element("munderover", [parts[base], Element("mrow", under), Element("mrow", over)])


def _table(span: Element) -> Element:
    """A table is drawn column by column, and the cells of a row share their height."""
    rows: defaultdict[float, list[Element]] = defaultdict(list)
    columns = [part for part in span.parts if part.get("class").startswith("col-align")]
    for cell in (layer for column in columns for layer in _layers(column)):
        styles = cell.get("style") + "".join(strut.get("style") for strut in cell.parts[:1])
        rows[round(sum(map(float, re.findall(r"(?:top|height): ?(-?\d+\.?\d*)", styles))), 1)].append(rebuild(cell))
    aligned = {"columnalign": "right left"} if columns and "col-align-r" in columns[0].classes else {}
    return Element("mtable", [Element("mtr", rows[top]) for top in sorted(rows)], aligned)
