"""Replaces each formula of a page, in all its renderings, with one `<x-tex>` element that holds its TeX."""

import re
from itertools import groupby, islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from techpulse_curation.text.extracted.page.formulas import markers
from techpulse_curation.text.extracted.page.formulas.element import TEXT, Element, copy
from techpulse_curation.text.extracted.page.formulas.readers import read
from techpulse_curation.text.extracted.page.formulas.replacing import TAG, beside, classes_of, replace, replace_in_text

__all__ = ["TAG", "mark_formulas", "markers"]

_VERBATIM = {"pre", "code", "textarea", "kbd", "samp", "tt", "xmp"}
_NOT_PROSE = _VERBATIM | {"script", "style", "noscript", "iframe", "noembed", "noframes", "title", "option", TAG}
# An element around one of these is a part of the page, whatever its class says.
_STRUCTURE = _VERBATIM | {"p", "li", "h1", "h2", "h3", "h4", "h5", "h6", "article", "section", "body"}
_OPENING = re.compile("|".join(map(re.escape, (*markers.TEXT_MARKS, "$"))))


def mark_formulas(tree: LexborHTMLParser, html: bytes) -> None:
    """Searching costs a good part of an extraction, so call this only for a page that shows one of the `markers`."""
    if not tree.body:
        return
    # Quicker than a CSS query, which tries each of its many selectors on each element.
    candidates = [node for node in tree.body.traverse() if node.tag in _VERBATIM or _is_marked(node)]
    marked = {node.mem_id for node in candidates}
    done: set[int] = set()
    structure: set[int] = set()
    found = False
    for node in candidates:
        if node.mem_id in done:
            continue
        formula = None
        if node.tag == "code" and classes_of(node) & markers.CODE_SOURCES:
            formula = read(Element("d-math", [Element(TEXT, value=node.text())], {"class": node.attrs.sget("class")}))
        elif node.tag not in _VERBATIM:
            if _holds_more(node, marked, structure):
                continue
            if _is_twin(node):
                node.decompose(recursive=False)
            elif not (formula := read(copy(node))) and not _is_rendering(node):
                continue
        done.update(inner.mem_id for inner in node.traverse())
        if formula:
            found = True
            replace(tree, node, formula)
    _mark_text(tree, html, done, marked, found)


def _is_marked(node: LexborNode) -> bool:
    tag, attributes = node.tag, node.attributes
    if tag == "img" and (
        any(part in (attributes.get("src") or "") for part in markers.IMAGE_SOURCES)
        or (attributes.get("alt") or "").startswith(markers.IMAGE_ALTS)
    ):
        return True
    if tag == "script":
        return (attributes.get("type") or "").startswith(markers.SCRIPT_TYPE)
    if tag == "svg":  # MathJax's picture may stand without its container.
        return any("data-mml-node" in inner.attributes for inner in islice(node.traverse(), 200))
    return (
        tag in markers.FORMULA_TAGS
        or not markers.FORMULA_ATTRIBUTES.isdisjoint(attributes)
        or not markers.FORMULA_CLASSES.isdisjoint((attributes.get("class") or "").split())
    )


def _is_rendering(node: LexborNode) -> bool:
    """Whether all that an element holds is one formula, so that what is marked within it is a twin."""
    return (
        node.tag in (*markers.FORMULA_TAGS, "svg")
        or "data-latex" in node.attrs
        or bool(classes_of(node) & markers.RENDERED)
    )


def _holds_more(node: LexborNode, marked: set[int], structure: set[int]) -> bool:
    """Whether an element is more than one formula. What is learned stays in `structure`, so nesting costs no more."""
    if node.mem_id in structure:
        return True
    whole = _is_rendering(node)
    for inner in node.traverse():
        if inner.tag in _STRUCTURE and (inner.mem_id != node.mem_id or inner.tag != "p"):
            outer = inner.parent
            while outer and outer.mem_id not in structure:
                structure.add(outer.mem_id)
                outer = outer.parent
            return True
        if not whole and inner.mem_id in marked and inner.mem_id != node.mem_id:
            return True
    return False


def _is_twin(node: LexborNode) -> bool:
    """MathJax 2 writes a preview, a rendering and the source side by side. The last of them is read."""
    classes = classes_of(node)
    if not classes & markers.MATHJAX_FRAMES or node.tag == "mjx-container" or not (after := beside(node, "next")):
        return False
    if after.tag == "script":
        kind = after.attrs.get("type") or ""
        return kind.startswith(markers.SCRIPT_TYPE) and bool(after.text().strip())
    return "MathJax_Preview" in classes and bool(classes_of(after) & markers.MATHJAX_FRAMES - {"MathJax_Preview"})


def _mark_text(tree: LexborHTMLParser, html: bytes, done: set[int], marked: set[int], found: bool) -> None:
    parents = {
        parent.mem_id: parent
        for node in (tree.body.traverse(include_text=True) if tree.body else ())
        if (text := node.text_content) and ("$" in text or "\\" in text or "[" in text) and (parent := node.parent)
        if parent.tag not in _NOT_PROSE and parent.mem_id not in done and _OPENING.search(text)
    }
    lowered = html.lower() if parents and not found else b""
    expected = found or any(name.encode() in lowered for name in markers.RENDERERS)
    for key, parent in parents.items():
        # A displayed formula often runs over several lines, with a `br` after each.
        for is_text, nodes in groupby(list(parent.iter(include_text=True)), lambda node: node.tag in ("-text", "br")):
            if is_text:
                replace_in_text(tree, list(nodes), expected or key in marked)
