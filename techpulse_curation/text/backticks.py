"""Marks code as Markdown does, with more backticks than any run inside it."""

import re

_RUN = re.compile("`+")


def code_span(code: str) -> str:
    mark, space = _backticks(code, 1), " " * ("`" in code)
    return f"{mark}{space}{code}{space}{mark}"


def code_block(code: str, language: str) -> str:
    fence = _backticks(code, 3)
    return f"{fence}{language}\n{code}\n{fence}"


def _backticks(code: str, fewest: int) -> str:
    return "`" * (max(fewest, max(map(len, _RUN.findall(code))) + 1) if "`" in code else fewest)
