"""Puts formulas into the page, in place of their markup."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from techpulse_curation.text.extracted.page.formulas import markers
from techpulse_curation.text.extracted.page.formulas.element import Element
from techpulse_curation.text.extracted.page.formulas.readers import is_display
from techpulse_curation.text.extracted.page.formulas.tex import Formula
from techpulse_curation.text.extracted.page.formulas.unrendered import BREAK, find_formulas

TAG = "x-tex"
_HIDDEN = re.compile(r"display: ?none|visually-?hidden|sr-only|a11y|assistive", re.I)


def classes_of(node: LexborNode) -> set[str]:
    return set((node.attrs.get("class") or "").split()) if node.is_element_node else set()


def beside(node: LexborNode, side: str) -> LexborNode | None:
    """The `next` or `prev` node, past a little white space."""
    for _ in range(4):
        node = getattr(node, side)
        if node is None or not (node.is_comment_node or node.is_empty_text_node):
            break
    return node


def replace(tree: LexborHTMLParser, node: LexborNode, formula: Formula) -> None:
    """Takes the formula's own wrappers too. A hidden formula comes out only in place of a picture beside it."""
    outer, hidden = node, False
    for _ in range(4):
        attributes = {name: value or "" for name, value in outer.attributes.items()}
        hidden |= "hidden" in attributes or bool(
            _HIDDEN.search(attributes.get("style", "") + attributes.get("class", ""))
        )
        if classes_of(outer) & markers.SOURCES or (attributes.get("aria-hidden") == "true" and not hidden):
            node = outer
            formula = Formula(formula.tex, formula.display or is_display(Element(outer.tag or "", [], attributes)))
        siblings = [sibling for side in ("next", "prev") if (sibling := beside(outer, side))]
        if hidden and (picture := next(filter(_is_picture, siblings), None)):
            picture.decompose(recursive=False)
            node = outer
            break
        if siblings or not outer.parent or outer.parent.tag not in ("span", "div", "p"):
            break
        outer = outer.parent
    element = _element(tree, formula)
    before = beside(node, "prev")
    if node.tag in ("td", "th", "p"):
        for child in list(node.iter(include_text=True)):
            child.decompose(recursive=False)
        node.insert_child(element, move=True)
    elif before and before.tag == TAG and before.text() == element.text() and node.tag == "img":
        node.decompose(recursive=False)
    else:
        node.replace_with(element, move=True)


def _is_picture(node: LexborNode) -> bool:
    return node.tag in ("img", "svg") or (node.is_element_node and node.attrs.get("aria-hidden") == "true")


def _element(tree: LexborHTMLParser, formula: Formula) -> LexborNode:
    element = tree.create_node(TAG)
    if formula.display:
        element.attrs["display"] = ""
    delimiter = "$$" if formula.display else "$"
    element.insert_child(delimiter + formula.tex + delimiter)
    return element


def replace_in_text(tree: LexborHTMLParser, nodes: list[LexborNode], expected: bool) -> None:
    text = "".join(BREAK if node.tag == "br" else node.text_content or "" for node in nodes)
    if not (formulas := list(find_formulas(text, expected))):
        return
    position = 0
    for start, end, formula in [*formulas, (len(text), len(text), None)]:
        for piece in filter(None, re.split(f"({BREAK})", text[position:start])):
            nodes[0].insert_before(tree.create_node("br") if piece == BREAK else piece)
        if formula:
            nodes[0].insert_before(_element(tree, formula), move=True)
        position = end
    for node in nodes:
        node.decompose(recursive=False)
