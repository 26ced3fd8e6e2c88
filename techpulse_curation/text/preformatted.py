"""Tells prose from code in preformatted text. Mail archives, RFCs and old sites put whole articles inside `<pre>`."""

import math
import re
from collections.abc import Iterator
from itertools import groupby

_LEAST_PROSE_CHARACTERS = 150
_LEAST_PROSE_SHARE = 0.6
_SHORTEST_MEAN_LINE = 24
_SHORTEST_WRAPPED_LINE = 45

_PARAGRAPH_BREAK = re.compile(r"\n(?:[ \t>]*+\n)++")
_QUOTE_MARKS = re.compile(r"^[ \t]*+(?:>[ \t]*+)++", re.MULTILINE)
_ADDRESS = re.compile(r"<?https?://\S++|<[^\s<>@]++@[^\s<>]++>")
# Prose has brackets too, but after a space, and semicolons, but before one. Columns are set apart by runs of spaces.
_CODE_SIGN = re.compile(r"[{}=<>_\\|$#`]|(?<=\w)[(\[]|;(?!\s*+\w)|(?<=\S) {4}(?=.)|\s--?[a-z]|\d:\d\d:|[\"']:")
# One of these governs the lines after it too.
_PROMPT_OR_OPENING = re.compile(r"\s*+(?:[$%] |/\*|\"\"\"|#!|(?:error|warning)[:\[])")
_COMMENT_OR_LOG = re.compile(
    r"\s*+(?:#|//|--\s|;|(?i:error|warning|note|info|debug)[:\[]|\[?(?:\d{4}-\d\d-\d\d[ T])?\d\d:\d\d:\d\d)"
)
_SENTENCE_END = re.compile(r"[^\s.][.!?][\"'”’)]?(?:\s|\Z)|[。！？।]")
_BROKEN_WORD = re.compile(r"\w-")
_ITEM = re.compile(r"(?:[-*•]|\d{1,3}[.)])\s")


def is_prose(text: str) -> bool:
    """Whether most of it stands in paragraphs of sentences, in any language."""
    if len(text) < _LEAST_PROSE_CHARACTERS or _PROMPT_OR_OPENING.match(text):
        return False
    paragraphs = _paragraphs(text)
    sentences = sum(len(each) for each in paragraphs if _has_sentences(each) and not _is_code(each))
    return sentences >= max(_LEAST_PROSE_CHARACTERS, _LEAST_PROSE_SHARE * sum(map(len, paragraphs)))


def is_fenced_prose(info: str, body: str) -> bool:
    """`info` is what follows the opening fence. One that names a programming language is believed."""
    return info.strip().lower() in ("", "text", "txt", "plain", "plaintext") and is_prose(body)


def parts(text: str) -> Iterator[tuple[str, bool]]:
    """Each paragraph with its wrapped lines joined, and the code between them as it is. The flag marks code."""
    for is_code, group in groupby(_paragraphs(text), _is_code):
        if is_code:
            yield "\n\n".join(group), True
        else:
            yield from ((joined, False) for paragraph in group if (joined := _unwrapped(paragraph)))


def _paragraphs(text: str) -> list[str]:
    paragraphs = [each for each in _PARAGRAPH_BREAK.split(text) if each.strip()]
    return ["\n".join(paragraphs)] if _is_double_spaced(paragraphs) else paragraphs


def _is_double_spaced(paragraphs: list[str]) -> bool:
    lines = [each.strip() for each in paragraphs]
    return all("\n" not in each for each in lines) and 2 * sum(each[0].islower() for each in lines) > len(lines) > 4


def _has_sentences(paragraph: str) -> bool:
    letters = sum(map(str.isalpha, paragraph))
    printed = len("".join(paragraph.split()))
    has_long_lines = len(" ".join(paragraph.split()).encode()) >= _SHORTEST_MEAN_LINE * len(
        paragraph.strip().split("\n")
    )
    return has_long_lines and letters > 0.6 * printed and _SENTENCE_END.search(paragraph) is not None


def _is_code(paragraph: str) -> bool:
    words = _ADDRESS.sub("", _QUOTE_MARKS.sub("", paragraph))
    lines = paragraph.strip().split("\n")
    is_marked = _PROMPT_OR_OPENING.match(paragraph) or 2 * sum(map(bool, map(_COMMENT_OR_LOG.match, lines))) >= len(
        lines
    )
    return bool(is_marked) or len(_CODE_SIGN.findall(words)) * 60 > len(words)


def _unwrapped(paragraph: str) -> str:
    pieces: list[str] = []
    lines = [" ".join(line.split()) for line in _QUOTE_MARKS.sub("", paragraph).split("\n") if line.strip()]
    width = max(map(len, lines)) if len(lines) > 3 and _has_sentences(paragraph) else math.inf
    for line in lines:
        if pieces:
            was_wrapped = len(pieces[-1]) >= min(_SHORTEST_WRAPPED_LINE, 0.6 * width) and not _ITEM.match(line)
            space = "" if _BROKEN_WORD.search(pieces[-1][-2:]) else " "
            pieces.append(space if was_wrapped else "\n")
        pieces.append(line)
    return "".join(pieces)
