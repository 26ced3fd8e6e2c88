"""A document's prose: what is left without code, tables, formulas and links, once its markup is gone."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import cast

from techpulse_curation.text.preformatted import is_fenced_prose, is_prose

# In RE2, which is far quicker than the Python below. Texts that it does not match are taken to be all prose.
MAY_HOLD_MORE = (
    r"(?m)```|~~~|<table|<pre|\][(\[:]|\$\$|\$[^\s$](?:[^$\n]*[^\s$])?\$(?:\D|$)"
    r"|^(    |\t|\+\+\+)|^[ \t]*(\||[-=*_]{3}|:?-+:? *\||</?[a-z])"
)

_FRONT_MATTER = re.compile(r"\A(\+\+\+|---)\r?\n[\w-]+ *[:=].*?\n\1\r?$", re.DOTALL | re.MULTILINE)
_FENCE = re.compile(r"(`{3,}+(?!.*`)|~{3,}+(?!.*~))(.*)")
_TABLE_RULE = re.compile(r"[ \t]*+\|? *+:?-++:? *+\|[-:| \r]*+")
_CODE_SYMBOL = re.compile(r"[][{}()<>=;$_\\/|#*]|--|::")
_CODE_SYMBOLS_PER_WORD = 0.3
_LEAST_LEAD_IN, _LEAST_PARAGRAPH = 4, 12
"""In words: a line that a code block follows, and any other that ends a paragraph. Headings are shorter."""
_LEAST_EXAMPLES = 5
"""A text with so many different code blocks is a manual, unless the blocks repeat too."""

# Python finds a pattern that starts with a newline far sooner than one that starts with `^`.
_LINK_DEFINITION_OR_RULE = re.compile(
    r"\n[ \t]*+(?:\[[^\]\n]++\]:[ \t]*+\S++(?: +[\"'(].*)?|[-=*_]{3,}+)[ \t\r]*+$", re.M
)
_LINE_OF_TAGS = re.compile(r"\n(?:</?[a-z][^<>\n]*+>[ \t\r]*+)++$", re.M)
_INDENTATION = re.compile(r"\n[ \t]++")
_LINK = re.compile(r"\[([^][]{0,300}+)\](?:\((?:[^()\s]|\([^()\s]*+\)){0,2000}+(?: \"[^\"\n]*+\")?\)|\[[^][\n]*+\])")
_HTML_BLOCK = re.compile(r"<(table|pre)\b[^<>]*+>?((?:[^<]++|<(?!/?\1\b))*+)</\1>")
# As in Pandoc, the sign that closes an inline formula has no space before it and no digit after it: "$5 and $10".
_FORMULA = re.compile(r"\$(?<!\\\$)(?:\$(?:[^$\n\\]++|\\.|\n(?!\n))++\$\$|(?!\s)(?:[^$\n\\]++|\\.)++(?<!\s)\$(?!\d))")
_TEX_SIGN = re.compile(r"[\\^_{=]")
_TWO_WORDS = re.compile(r"[^\W\d]{2}[,.]? [^\W\d]{2}")
# About a word, in scripts without spaces: Chinese and Japanese, then Thai and its neighbours with their marks.
_UNSPACED_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]{2}|[\u0e00-\u109f\u1780-\u17ff]{6}")

Code = tuple[str, ...]


def prose_of(text: str) -> str:
    """`text` is without its markup, but for `Keep.LANGUAGES`."""
    parts = list(_fenced(_FRONT_MATTER.sub("", text).split("\n")))
    examples = [part for part in parts if isinstance(part, tuple)]
    lines = _with_colons(parts) if examples else cast(list[str], parts)
    text = "\n" + "\n".join(_without_indented_code(_without_tables(lines)))
    text = _INDENTATION.sub("\n", _LINK_DEFINITION_OR_RULE.sub("\n", without_formulas(text)))
    text = _LINK.sub(r"\1", text)
    text = _HTML_BLOCK.sub(lambda block: block[2] if block[1] == "pre" and is_prose(block[2]) else "", text)
    text = _LINE_OF_TAGS.sub("\n", text) if "\n<" in text else text
    is_manual = len(set(examples)) >= max(_LEAST_EXAMPLES, 0.6 * len(examples))
    return (_each_line_once(text) if is_manual else text).removeprefix("\n")


def without_formulas(text: str) -> str:
    """A formula goes with the space before it. Words between two dollar signs stay."""
    pieces, start = [], 0
    for found in _FORMULA.finditer(text) if "$" in text else ():
        if _TEX_SIGN.search(found[0]) or not _TWO_WORDS.search(found[0]):
            pieces.append(text[start : found.start()].removesuffix(" "))
            start = found.end()
    return "".join([*pieces, text[start:]])


def without_fenced_code(lines: Iterable[str]) -> Iterator[str]:
    return (each if isinstance(each, str) else "" for each in _fenced(lines))


def _with_colons(parts: list[str | Code]) -> list[str]:
    """People who explain code often leave out the stop, so a colon is put after what is plainly a sentence."""
    lines = [part if isinstance(part, str) else "" for part in parts]
    padded = [*parts, "", ""]
    for place, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=True)):
        if not following and line and unicodedata.category(line[-1])[0] in "LMN":
            leads_in = isinstance(padded[place + 1] or padded[place + 2], tuple)
            words = line.count(" ") + 1 + _unspaced_words(line)
            lines[place] += ":" * (words >= (_LEAST_LEAD_IN if leads_in else _LEAST_PARAGRAPH))
    return lines


def _unspaced_words(text: str) -> int:
    return 0 if text.isascii() else len(_UNSPACED_WORD.findall(text))


def _each_line_once(text: str) -> str:
    """A manual repeats its labels and the descriptions of its parameters for each function. That is no fault."""
    lines = {line or place: line for place, line in enumerate(text.split("\n"))}  # Empty lines all stay.
    return "\n".join(lines.values())


def _fenced(lines: Iterable[str]) -> Iterator[str | Code]:
    """Each line of prose, and each block of code."""
    block: list[str] = []
    opening = info = ""
    for line in lines:
        fence = _FENCE.fullmatch(line) if line[:1] in "`~" else None
        if not block and not fence:
            yield line
        elif not block and fence:
            block, opening, info = [line], fence[1], fence[2]
        elif fence and fence[1].startswith(opening) and not fence[2].strip():
            yield from [*block[1:], ""] if is_fenced_prose(info, "\n".join(block[1:])) else [tuple(block[1:])]
            block = []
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
        if not indented or not _looks_like_code(block):
            yield block


def _looks_like_code(block: str) -> bool:
    return len(_CODE_SYMBOL.findall(block)) >= _CODE_SYMBOLS_PER_WORD * (len(block.split()) + _unspaced_words(block))
