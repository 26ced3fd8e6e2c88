"""From presentation MathML to TeX. Other markup is first rebuilt as that, so all of it is spelled alike."""

import re
import unicodedata

from techpulse_curation.text.extracted.page.formulas import content
from techpulse_curation.text.extracted.page.formulas.element import TEXT, Element
from techpulse_curation.text.extracted.page.formulas.symbols import FUNCTIONS, OVER, UNDER, as_text, in_font, symbol
from techpulse_curation.text.extracted.page.formulas.tex import from_source, join

_UNSEEN = {"annotation", "annotation-xml", "mphantom", "script", "style"}
_OPENING = {"(", "[", r"\{", "|", r"\|", r"\langle", r"\lfloor", r"\lceil"}
_CLOSING = {")", "]", r"\}", "|", r"\|", r"\rangle", r"\rfloor", r"\rceil"}
_MATRICES = {"()": "pmatrix", "[]": "bmatrix", r"\{\}": "Bmatrix", "||": "vmatrix", r"\|\|": "Vmatrix", r"\{": "cases"}
_WIDE = {r"\hat": r"\widehat", r"\tilde": r"\widetilde", r"\bar": r"\overline", r"\vec": r"\overrightarrow"}
_ENCLOSURES = {"box": "boxed", "strike": "cancel", "top": "overline", "bottom": "underline", "radical": "sqrt"}
_TAKES_LIMITS = re.compile(r"\\(sum|prod|coprod|i+nt|oint|big[a-z]+|lim[a-z]*|max|min|sup|inf|(under|over)brace\{.*)")
_ATOM = re.compile(r".|[\d.]+|\\.|\\[A-Za-z]+(\{[^{}]*\})?|.*([)\]|]|\\\}|\\end\{\w+\})")


def to_tex(element: Element) -> str:
    parts = element.parts
    first, second, third = (*parts[:3], *[Element("none")] * 3)[:3]
    match element.tag:
        case "math" | "semantics" if source := _source(element):
            return source
        case "semantics" | "maction":
            return to_tex(first)
        case "mi" | "mn" | "mo" | "ci" | "cn" | "-text" if all(part.tag in (TEXT, "mi") for part in parts):
            return _token(element)
        case "apply":
            return to_tex(content.rebuild(element))
        case "mtext" | "ms":
            return as_text(unicodedata.normalize("NFKC", element.text))
        case "mspace":
            width = re.fullmatch(r"(\d{0,9}\.?\d{1,9})em", element.get("width"))
            return " " if not width or float(width[1]) < 0.1 else r"\quad" if float(width[1]) >= 1 else r"\,"
        case "mfrac" if re.fullmatch(r"0[0.]*[a-z]*", element.get("linethickness")):
            return "{" + to_tex(first) + r" \atop " + to_tex(second) + "}"
        case "mfrac":
            return rf"\frac{{{to_tex(first)}}}{{{to_tex(second)}}}"
        case "msqrt":
            return rf"\sqrt{{{_row(parts)}}}"
        case "mroot":
            return rf"\sqrt[{to_tex(second)}]{{{to_tex(first)}}}"
        case "msub" | "msubsup":
            return _base(first) + scripts(to_tex(second), to_tex(third))
        case "msup":
            return _base(first) + scripts("", to_tex(second))
        case "munder" | "munderover":
            return _stack(to_tex(first), second, third)
        case "mover":
            return _stack(to_tex(first), Element("none"), second)
        case "mmultiscripts":
            split = next((i for i, part in enumerate(parts) if part.tag == "mprescripts"), len(parts))
            before = _script_pairs(parts[split + 1 :])
            return join([before and "{}" + before, _base(first), _script_pairs(parts[1:split])])
        case "mfenced":
            return _fenced(element)
        case "menclose":
            command = next((name for word, name in _ENCLOSURES.items() if word in element.get("notation")), None)
            return rf"\{command}{{{_row(parts)}}}" if command else _row(parts)
        case "mtable":
            return _table(element, "aligned" if element.get("columnalign").startswith("right left") else "matrix")
    return "" if element.tag in _UNSEEN else _row(parts)


def scripts(sub: str, sup: str) -> str:
    def script(mark: str, tex: str) -> str:
        return tex and mark + (tex if len(tex) == 1 and tex.isalnum() else f"{{{tex}}}")

    sup = sup.removeprefix("^")  # A degree sign is raised already.
    return script("_", sub) + (script("^", sup) if sup.strip("'") else sup)


def _source(element: Element) -> str:
    notes = [note for part in element.parts for note in (part.parts if part.tag == "semantics" else [part])]
    sources = [n.text for n in notes if n.tag == "annotation" and re.search(r"tex\b", n.get("encoding"), re.I)]
    # Some publishers describe a formula in `alttext`, or only say that there is one.
    alt = element.get("alttext")
    if re.search(r"[\\^_{]", alt) or not re.search(r"[A-Za-z]{4}|[A-Za-z]{2} [A-Za-z]", alt):
        sources.append(alt)
    if all(part.tag == TEXT for part in element.parts):
        sources.append(element.text)
    return next(filter(None, (from_source(source).tex for source in sources)), "")


def _token(element: Element) -> str:
    text = element.text.strip().strip("\u2061\u200b")
    variant = element.get("mathvariant")
    if (name := "".join(text.split())) in FUNCTIONS or name == "mod":
        return "\\" + name.replace("mod", "bmod")
    if len(text) > 1 and text.isalpha() and text.isascii() and variant in ("", "normal"):
        return rf"\operatorname{{{text}}}" if element.tag == "mo" else rf"\mathrm{{{text}}}"
    if element.tag == TEXT and re.search(r"[^\W\d]{2}", text):
        return as_text(element.text)
    tex = join(map(symbol, unicodedata.normalize("NFC", text)))
    if variant == "normal" and text.isalpha() and text.isascii():
        return rf"\mathrm{{{tex}}}"
    return in_font(tex, variant) if text.isalnum() and "{" not in tex else tex


def _row(parts: list[Element]) -> str:
    """Writes a table between fences as a matrix, and two things stacked in brackets as a binomial."""
    pieces: list[str] = []
    for piece in filter(None, map(to_tex, parts)):
        if piece in _CLOSING and len(pieces) > 1 and (whole := _between(pieces[-2], pieces[-1], piece)):
            pieces[-2:] = [whole]
        else:
            pieces.append(piece)
    if len(pieces) > 1 and (whole := _between(pieces[-2], pieces[-1], "")):
        pieces[-2:] = [whole]
    return join(pieces).replace(r"\not=", r"\ne ").replace(r"\in/", r"\notin ")


def _between(opening: str, tex: str, closing: str) -> str | None:
    name = _MATRICES.get(opening + closing) if opening in _OPENING else None
    if name and (rows := re.fullmatch(r"\\begin\{matrix\}((?:(?!\\end\{matrix).)*)\\end\{matrix\}", tex, re.S)):
        return rf"\begin{{{name}}}{rows[1]}\end{{{name}}}"
    if name == "pmatrix" and tex[0] + tex[-1] == "{}" and tex.count(r" \atop ") == 1:
        return r"\binom" + tex.replace(r" \atop ", "}{")
    return None


def _fenced(element: Element) -> str:
    separators = "".join(element.attributes.get("separators", ",").split())
    row = [Element("mo", value=element.attributes.get("open", "("))]
    for i, part in enumerate(element.parts):
        row += [Element("mo", value=separators[min(i, len(separators)) - 1]), part] if i and separators else [part]
    return _row([*row, Element("mo", value=element.attributes.get("close", ")"))])


def _base(element: Element) -> str:
    tex = to_tex(element).strip()
    return tex if _ATOM.fullmatch(tex) else f"{{{tex}}}"


def _script_pairs(parts: list[Element]) -> str:
    texs = [*map(to_tex, parts), ""]
    return "{}".join(filter(None, map(scripts, texs[::2], texs[1::2])))


def _stack(base: str, under: Element, over: Element) -> str:
    if _TAKES_LIMITS.fullmatch(base):
        return base + scripts(to_tex(under), to_tex(over))
    for mark, accents, command in ((under, UNDER, r"\underset"), (over, OVER, r"\overset")):
        if accent := accents.get(mark.text.strip()):
            base = f"{accent if _ATOM.fullmatch(base) else _WIDE.get(accent, accent)}{{{base}}}"
        elif tex := to_tex(mark).strip():
            base = f"{command}{{{tex}}}{{{base}}}"
    return base


def _table(table: Element, name: str) -> str:
    rows = []
    for row in table.parts:
        label, cells = (row.parts[:1], row.parts[1:]) if row.tag == "mlabeledtr" else ([], row.parts)
        rows.append(r" \quad ".join([" & ".join(map(to_tex, cells)).strip(), *filter(None, map(to_tex, label))]))
    if len(rows) == 1 and (table.get("width") == "100%" or (table.parts[0].tag == "mlabeledtr" and len(cells) == 1)):
        return rows[0].replace(" & ", " ").lstrip("& ")  # A numbered equation.
    return rf"\begin{{{name}}} " + r" \\ ".join(rows) + rf" \end{{{name}}}"
