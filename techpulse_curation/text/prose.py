"""A document's prose: what is left without code, tables, formulas and links, once its markup is gone."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from techpulse_curation.text.preformatted import is_fenced_prose, is_prose

# In RE2, which is far quicker than the Python below. Texts that it does not match are taken to be all prose.
MAY_HOLD_MORE = (
    r"(?m)```|~~~|<table|<pre|\][(\[:]|\$\$|\$[^\s$](?:[^$\n]*[^\s$])?\$(?:\D|$)"
    r"|^(    |\t|\+\+\+)|^[ \t]*(\||[-=*_]{3}|:?-+:? *\|)"
)

_FRONT_MATTER = re.compile(r"\A(\+\+\+|---)\r?\n[\w-]+ *[:=].*?\n\1\r?$", re.DOTALL | re.MULTILINE)
_FENCE = re.compile(r"(`{3,}+(?!.*`)|~{3,}+(?!.*~))(.*)")
_TABLE_RULE = re.compile(r"[ \t]*+\|? *+:?-++:? *+\|[-:| \r]*+")
_CODE_SYMBOL = re.compile(r"[][{}()<>=;$_\\/|#*]|--|::")
_CODE_SYMBOLS_PER_WORD = 0.3

# Python finds a pattern that starts with a newline far sooner than one that starts with `^`.
_LINK_DEFINITION_OR_RULE = re.compile(
    r"\n[ \t]*+(?:\[[^\]\n]++\]:[ \t]*+\S++(?: +[\"'(].*)?|[-=*_]{3,}+)[ \t\r]*+$", re.M
)
_INDENTATION = re.compile(r"\n[ \t]++")
_LINK = re.compile(r"\[([^][]{0,300}+)\](?:\((?:[^()\s]|\([^()\s]*+\)){0,2000}+(?: \"[^\"\n]*+\")?\)|\[[^][\n]*+\])")
_HTML_BLOCK = re.compile(r"<(table|pre)\b[^<>]*+>?((?:[^<]++|<(?!/?\1\b))*+)</\1>")
# As in Pandoc, the sign that closes an inline formula has no space before it and no digit after it: "$5 and $10".
_FORMULA = re.compile(r"\$(?<!\\\$)(?:\$(?:[^$\n\\]++|\\.|\n(?!\n))++\$\$|(?!\s)(?:[^$\n\\]++|\\.)++(?<!\s)\$(?!\d))")
_TEX_SIGN = re.compile(r"[\\^_{=]")
_TWO_WORDS = re.compile(r"[^\W\d]{2}[,.]? [^\W\d]{2}")


def prose_of(text: str) -> str:
    """`text` is without its markup, but for `Keep.LANGUAGES`."""
    lines = without_fenced_code(_FRONT_MATTER.sub("", text).split("\n"))
    text = "\n" + "\n".join(_without_indented_code(_without_tables(lines)))
    text = _INDENTATION.sub("\n", _LINK_DEFINITION_OR_RULE.sub("\n", without_formulas(text)))
    text = _LINK.sub(r"\1", text)
    text = _HTML_BLOCK.sub(lambda block: block[2] if block[1] == "pre" and is_prose(block[2]) else "", text)
    return text.removeprefix("\n")


def without_formulas(text: str) -> str:
    """A formula goes with the space before it. Words between two dollar signs stay."""
    pieces, start = [], 0
    for found in _FORMULA.finditer(text) if "$" in text else ():
        if _TEX_SIGN.search(found[0]) or not _TWO_WORDS.search(found[0]):
            pieces.append(text[start : found.start()].removesuffix(" "))
            start = found.end()
    return "".join([*pieces, text[start:]])


def without_fenced_code(lines: Iterable[str]) -> Iterator[str]:
    block: list[str] = []
    opening = info = ""
    for line in lines:
        fence = _FENCE.fullmatch(line)
        if not block and not fence:
            yield line
        elif not block and fence:
            block, opening, info = [line], fence[1], fence[2]
        elif fence and fence[1].startswith(opening) and not fence[2].strip():
            if is_fenced_prose(info, "\n".join(block[1:])):
                yield from block[1:]
            block = []
            yield ""
        else:
            block.append(line)
    yield from block  # A fence that never closes must not exempt the rest of the page.


def _without_tables(lines: Iterable[str]) -> Iterator[str]:
    for piped, group in groupby(lines, lambda line: "|" in line):
        rows = list(group)
        if not piped or len(rows) == 1:
            yield from rows
        elif not _TABLE_RULE.fullmatch(rows[1]):
            yield from (row for row in rows if not row.lstrip().startswith("|"))


def _without_indented_code(lines: Iterable[str]) -> Iterator[str]:
    """Paragraphs and list items are indented too, so a block must also look like code."""
    for indented, group in groupby(lines, lambda line: line.startswith(("    ", "\t"))):
        block = "\n".join(group)
        if not indented or len(_CODE_SYMBOL.findall(block)) < _CODE_SYMBOLS_PER_WORD * len(block.split()):
            yield block
