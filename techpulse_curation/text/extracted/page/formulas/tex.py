"""Joins and tidies TeX."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_ENDS_IN_COMMAND = re.compile(r"\\[A-Za-z]+\Z")
# Escapes are matched so that they are passed over. After a number, and not at a line's end, % means per cent.
_COMMENT = re.compile(r"(\\[A-Za-z]++)(?=%)|(\\.)|(\d ?)%(?![\r\n])|%[^\n]*\n?[ \t]*", re.S)
_DOLLARS = re.compile(r"(\\.)|\$((?:[^$\\]|\\.)++)\$|\$")
_DELIMITED = [
    (re.compile(pattern, re.S), display)
    for pattern, display in [
        (r"\$\$((?:(?!\$\$).)*)\$\$", True),
        (r"\\\[((?:[^\\]|\\[^]])*+)\\\]", True),
        (
            r"\\begin\{(?:equation\*?|displaymath)\}((?:(?!\\end\{equation).)*)\\end\{(?:equation\*?|displaymath)\}",
            True,
        ),
        (r"\$(?:latex )?((?:[^$\\]|\\.)*+)\$", False),
        (r"\\\(((?:[^\\]|\\[^)])*+)\\\)", False),
    ]
]
_STYLE = r"(?:\\(?:displaystyle|textstyle|scriptstyle|inline|[lL]arge|small|dpi\{\d+\}|bg_white)(?![A-Za-z]) ?)+"
_DISPLAY_ENVIRONMENT = re.compile(r"\\begin\{(?:align|alignat|flalign|eqnarray|gather|multline)\*?\}")


class Formula(NamedTuple):
    tex: str
    display: bool = False


def join(pieces: Iterable[str]) -> str:
    """Puts a space only where a command would run into a letter."""
    joined = [""]
    for piece in filter(None, pieces):
        if piece[0].isalpha() and _ENDS_IN_COMMAND.search(joined[-1][-32:]):
            joined.append(" ")
        joined.append(piece)
    return "".join(joined)


def is_delimited(source: str) -> bool:
    return any(pattern.fullmatch(source) for pattern, _ in _DELIMITED)


def from_source(source: str, display: bool = False) -> Formula:
    """TeX as a page gives it, on one line and without comments, delimiters or a style around the whole."""
    source = _COMMENT.sub(lambda m: m[1] + " " if m[1] else m[2] or (m[3] + r"\%" if m[3] else ""), source)
    tex = " ".join(source.split())
    for pattern, displays in _DELIMITED:
        if match := pattern.fullmatch(tex):
            tex, display = match[1].strip(), display or displays
    if re.match(r"\{" + _STYLE, tex) and _is_one_group(tex):
        tex = tex[1:-1]
    tex = re.sub("^" + _STYLE, "", tex)
    # A bare $ within would end the formula.
    tex = _DOLLARS.sub(lambda m: m[1] or (rf"\({m[2]}\)" if m[2] else r"\$"), tex)
    return Formula(one_line(tex), display or bool(_DISPLAY_ENVIRONMENT.match(tex)))


def one_line(tex: str) -> str:
    tex = " ".join(tex.split())
    # What is left of a closing `\ ` would escape the delimiter.
    return tex[:-1].rstrip("\\ ") if (len(tex) - len(tex.rstrip("\\"))) % 2 else tex


def _is_one_group(tex: str) -> bool:
    depth = 0
    for brace in re.finditer(r"\\.|[{}]", tex):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if not depth:
            return brace.end() == len(tex)
    return False
