"""Rebuilds content MathML, which names its operations, as the presentation MathML that shows them."""

from techpulse_curation.text.extracted.page.formulas.element import TEXT, Element

_SUMS = {"plus": "+", "minus": "-"}
_RELATIONS = {"eq": "=", "neq": "≠", "lt": "<", "gt": ">", "leq": "≤", "geq": "≥", "approx": "≈", "in": "∈"}
_SIGNS = _SUMS | _RELATIONS | {"times": "⋅", "and": "∧", "or": "∨"}


def rebuild(application: Element) -> Element:
    """Of an <apply>. An operation without a sign is written as a function."""
    name, operands = _name(application), application.parts[1:]
    if name == "divide":
        return Element("mfrac", operands)
    if name == "root":
        return Element("mroot", operands[::-1]) if len(operands) == 2 else Element("msqrt", operands)
    if name == "power" and operands:
        return Element("msup", [_fenced(operands[0]) if operands[0].tag == "apply" else operands[0], *operands[1:]])
    if name not in _SIGNS:
        return Element("mrow", [_token("mi", name), _fenced(*operands)])
    row: list[Element] = []
    for place, operand in enumerate(operands):
        binds_tighter = name == "times" or (name == "minus" and (place or len(operands) == 1))
        row += _token("mo", _SIGNS[name]), _fenced(operand) if binds_tighter and _name(operand) in _SUMS else operand
    return Element("mrow", row if len(operands) == 1 else row[1:])


def _name(element: Element) -> str:
    first = element.parts[:1] if element.tag == "apply" else []
    return (first[0].text.strip() or first[0].tag) if first else ""


def _fenced(*parts: Element) -> Element:
    return Element("mfenced", list(parts))


def _token(tag: str, text: str) -> Element:
    return Element(tag, [Element(TEXT, value=text)])
