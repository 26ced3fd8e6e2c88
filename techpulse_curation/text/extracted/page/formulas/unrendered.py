"""Finds TeX in running text, and tells it from prices, shell variables and regular expressions."""

import re
from collections.abc import Iterator

from techpulse_curation.text.extracted.page.formulas.symbols import FUNCTIONS, SYMBOLS, words
from techpulse_curation.text.extracted.page.formulas.tex import Formula, from_source

BREAK = "\0"  # Stands for a `br`. The parser leaves none in text.
_ENVIRONMENTS = "equation|align|aligned|alignat|flalign|eqnarray|gather|multline|displaymath|[pbvBV]?matrix|cases|array"
# No body runs past the next opening of its kind, so one that is never closed costs no more than its length.
_FORMULA = re.compile(
    rf"""\\[\\$]
    | \\\( (?P<round> (?:[^\\]|\\[^()])++ ) \\\)
    | \\\[ (?P<square> (?:[^\\]|\\[^][])++ ) \\\]
    | (?P<environment> \\begin\{{(?P<name>(?:{_ENVIRONMENTS})\*?)\}}
        (?:(?!\\begin\{{(?P=name)\}}).)*? \\end\{{(?P=name)\}} )
    | \[(?P<code>latex|i?tex|math)(?P<options>\ [^][]*+)?\] (?P<coded> (?:(?!\[(?P=code)).)+? ) \[/(?P=code)\]
    | \$latex\s (?P<wordpress> (?:[^$\\]|\\.)++ ) \$
    | \$\$ (?P<double> (?:[^$\\]|\\.)++ ) \$\$(?![\w$])
    | (?<![A-Za-z0-9$])\$(?!\s) (?P<single> (?:[^$\\\0]|\\.)++ ) (?<!\s)\$(?![A-Za-z0-9${{(])
    """,
    re.S | re.X,
)
_COMMANDS = {tex[1:] for tex in SYMBOLS.values() if tex[1:].isalpha()} | FUNCTIONS
_COMMANDS |= words("""
    frac dfrac tfrac sqrt binom left right begin text mathrm mathbf mathbb mathcal boldsymbol operatorname hat bar vec
    tilde overline leq geq neq rightarrow dots quad
""")
_PATTERN = re.compile(r"\.[*+]|\[\^|\[(?:a-z|A-Z|0-9|\[?:)|\\[dwsDWS](?![A-Za-z])|\\[1-9]|\w\w\\\|\w\w|\\0?33|\\e\[")


def has_command(text: str) -> bool:
    return not _COMMANDS.isdisjoint(re.findall(r"\\([A-Za-z]+)", text))


def is_wordless(text: str) -> bool:
    return not re.search(r"[^\W\d_]{4}|[A-Za-z]{2} [A-Za-z]{2}|[\u3040-\ud7ff]", text)


def find_formulas(text: str, expected: bool) -> Iterator[tuple[int, int, Formula]]:
    """Each with its start and end. Where formulas are not `expected`, delimiters count only around a TeX command."""
    position = 0
    while match := _FORMULA.search(text, position):
        position = match.start() + 2
        if not (kind := match.lastgroup):
            continue
        body = match[kind].replace(BREAK, "\n")
        if kind == "wordpress":
            body = re.sub(r"&(?:s|bg|fg)=[-\w]+", "", body)
        if _is_formula(kind, body, expected):
            display = kind in ("square", "environment", "double") or match["code"] == "tex"
            formula = from_source(body, display or "display" in (match["options"] or ""))
            if formula.tex:
                position = match.end()
                yield match.start(), position, formula


def _is_formula(kind: str, body: str, expected: bool) -> bool:
    if kind == "environment" or has_command(body):
        return True
    plausible = is_wordless(body) or bool(re.search(r"[=^_]", body))
    if kind in ("coded", "wordpress"):
        return plausible and body.strip() not in ("and", "or", "...", "…")
    if not expected or _PATTERN.search(body):
        return False
    if kind in ("round", "square"):
        return plausible or "\\" in body
    # As in `$5-$`, `$10, 5$` and `$$ to $$`.
    return plausible and not re.search(r"[-/:,=]\s*\Z|\A\d[\d.,]*\s+[\d.,]+\Z|\A\s*(?:and|or|to)\s*\Z", body)
