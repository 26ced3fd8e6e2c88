"""Reads the formula in one element, from the best of the forms that it holds."""

import re
from collections.abc import Iterator
from urllib.parse import unquote, unquote_plus

from selectolax.lexbor import LexborHTMLParser

from techpulse_curation.text.extracted.page.formulas import asciimath, katex, markers, mathjax, mathml, typeset
from techpulse_curation.text.extracted.page.formulas.element import TEXT, Element, copy
from techpulse_curation.text.extracted.page.formulas.tex import Formula, from_source, is_delimited, one_line
from techpulse_curation.text.extracted.page.formulas.unrendered import has_command, is_wordless

_DISPLAY_CLASS = re.compile(r"display|formulaDsp|latexcenter|element-block")
_MAX_MATHML_TAGS = 2000  # In an attribute or a script, where the page's own limits on markup do not reach.


def is_display(element: Element) -> bool:
    return (
        element.get("display") in ("block", "true")
        or "display" in element.get("mode") + element.get("type")
        or element.get("data-display") == "true"
        or "block" in element.attributes
        or bool(_DISPLAY_CLASS.search(element.get("class")))
        or (element.tag == "div" and bool(element.classes & markers.SOURCES) and "inline" not in element.get("class"))
    )


def read(element: Element) -> Formula | None:
    if not (formula := next(filter(None, _readings(element)), None)) or not (tex := one_line(formula.tex)):
        return None
    return Formula(tex, formula.display or is_display(element))


def _readings(element: Element) -> Iterator[Formula | None]:
    """From the most faithful to the least."""
    if element.classes & markers.EQUATION_TABLES and element.find("math"):
        yield Formula(_equations(element), True)
    if "texhtml" in element.classes:
        yield Formula(typeset.to_tex(element))
    parts = list(element.walk())
    # The pieces of a formula may carry their own TeX too.
    wholes = (part for part in parts if {part.tag, part.get("data-mml-node")} & {"math", "mjx-math"})
    yield from map(_attribute, [element, *wholes])
    for reader in (_script, _mathml, _image, _drawing):
        yield from map(reader, parts)
    yield _text(element)


def _attribute(element: Element) -> Formula | None:
    source = element.get("data-tex") or element.get("data-latex") or element.get("data-equation-content")
    if "ql-formula" in element.classes:
        source = element.get("data-value")
    if source in ("", "true", "false"):
        # These also hold the formulas of spreadsheets and calculators.
        source = element.get("data-math") or element.get("data-formula")
        if not has_command(source) and not (re.search("math|katex", element.get("class")) and _is_tex(source)):
            return None
    return from_source(source, is_display(element))


def _script(script: Element) -> Formula | None:
    if script.tag != "script":
        return None
    source = re.sub(r"(?:// ?)?(?:<!\[CDATA\[|\]\]>)", "", script.text)
    if script.get("type").startswith("math/mml"):
        return _serialised_mathml(source)
    return Formula(asciimath.to_tex(source)) if "asciimath" in script.get("type") else from_source(source)


def _is_tex(text: str) -> bool:
    return bool(text) and (is_wordless(text) or bool(re.search(r"\\[A-Za-z]|[\^=]|_(?:\{|\w\b)", text)))


def _mathml(element: Element) -> Formula | None:
    if element.tag == "math":
        return Formula(mathml.to_tex(element), is_display(element))
    return _serialised_mathml(element.get("data-mathml"))


def _serialised_mathml(markup: str) -> Formula | None:
    if not markup or markup.count("<") + markup.count(" ") // 10 > _MAX_MATHML_TAGS:
        return None
    body = LexborHTMLParser(markup.translate(str.maketrans("«»¨§", '<>"&')) if markup[0] == "«" else markup).body
    math = copy(body).find("math") if body else None
    return Formula(mathml.to_tex(math), is_display(math)) if math else None


def _image(image: Element) -> Formula | None:
    if image.tag != "img":
        return None
    url, alt = image.get("data-src") or image.get("src"), image.get("alt").strip()
    if any(service in url for service in markers.IMAGE_SERVICES):
        query = url.partition("?")[2].replace("&space;", " ").replace("&plus;", "+")
        field = re.search(r"(?:^|&)(?:latex|chl|tex|math|formdata)=([^&]*)", query)
        return from_source((unquote_plus(field[1]) if field else unquote(query)) or alt, is_display(image))
    # Converters cut a long formula short, and a fragment of TeX is worse than none.
    if "...\n..." in alt:
        return None
    likely = (
        image.classes & {"math", "tex", "latex"} or is_delimited(alt) or re.search(r"_images/math/|/math/\w/\w/", url)
    )
    if image.classes & markers.IMAGES or has_command(alt) or (likely and _is_tex(alt.strip("$"))):
        return from_source(alt, is_display(image) or alt.startswith(r"$\displaystyle"))
    return None


def _drawing(element: Element) -> Formula | None:
    if "katex-html" in element.classes:
        return Formula(mathml.to_tex(katex.rebuild(element)))
    if element.tag in ("mjx-container", "svg") or "mjx-math" in element.classes:
        return Formula(tex) if (tex := mathml.to_tex(mathjax.rebuild(element))) else None
    return None


def _text(element: Element) -> Formula | None:
    text = "".join("\n" if part.tag == "br" else part.value for part in element.walk()).strip()
    text = text.rpartition(r"\begin{document}")[2].removesuffix(r"\end{document}").strip()
    if is_delimited(text):
        return from_source(text) if text.strip("$") else None
    if "$" in text.replace(r"\$", "") or re.search(r"(?<!\\)\\[(\[]", text):
        return None  # Formulas among words, which are found in the text.
    classes = element.classes
    stated = element.tag in markers.FORMULA_TAGS or ("math" in classes and classes & {"inline", "display"})
    likely = classes & (markers.SOURCES | {"katex", "MathJax_Preview"})
    plain = all(part.tag in (TEXT, "br") for part in element.children)
    if not (
        stated or (plain and has_command(text)) or (likely and element.tag in ("span", "div", "p") and _is_tex(text))
    ):
        return None
    return from_source(text) if plain or "\\" in text else Formula(typeset.to_tex(element))


def _equations(table: Element) -> str:
    """LaTeXML lays out displayed equations as a table, with a cell for each side and one for the number."""
    rows = []
    for row in (row for body in table.parts for row in (body.parts if body.tag == "tbody" else [body])):
        numbers = [re.sub(r"[\s()${}\\]", "", cell.text) for cell in row.parts if "ltx_eqn_eqno" in cell.classes]
        cells = [mathml.to_tex(cell) for cell in row.parts if not re.search("eqno|_pad", cell.get("class"))]
        rows.append((cells, rf" \tag{{{numbers[0]}}}" if any(numbers) else ""))
    if len(rows) == 1:
        return " ".join(rows[0][0]) + rows[0][1]
    return r"\begin{align*} " + r" \\ ".join(" & ".join(cells) + tag for cells, tag in rows) + r" \end{align*}"
