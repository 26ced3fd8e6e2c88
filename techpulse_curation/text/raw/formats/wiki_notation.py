"""How code, formulas and raised or lowered text are written in a wiki's prose."""

import re

from techpulse_curation.text.backticks import code_block, code_span

_PLAIN = "0123456789+-−=()"
_RAISED, _LOWERED = str.maketrans(_PLAIN, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾"), str.maketrans(_PLAIN, "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎")
_NO_EXPONENT = re.compile(r"st|nd|rd|th|e|er|re|ème|[^\w+−-]*|\[.*\]", re.DOTALL)
_TEX_COMMENT = re.compile(r"(?<!\\)%.*")


def raised(text: str) -> str:
    """Or ten to the power of 3 would read 103."""
    return text if _NO_EXPONENT.fullmatch(text) else _shifted(text, _RAISED, "^")


def lowered(text: str) -> str:
    return _shifted(text, _LOWERED, "_")


def _shifted(text: str, characters: dict[int, int], mark: str) -> str:
    shifted = text.strip().rstrip(",.")
    rest = text.lstrip().removeprefix(shifted)
    if not shifted.strip(_PLAIN):
        return shifted.translate(characters) + rest
    return mark + (shifted if len(shifted) == 1 else f"{{{shifted}}}") + rest


def formula(tex: str, *, display: bool = False) -> str:
    tex, mark = " ".join(_TEX_COMMENT.sub("", tex).split()), "$$" if display else "$"
    return tex and mark + tex + " " * tex.endswith("\\") + mark


def inline_code(code: str) -> str:
    code = " ".join(code.split())
    return code and code_span(code)


def fenced_code(code: str, language: str) -> str:
    code = code.rstrip().lstrip("\r\n")
    return code and code_block(code, language)
