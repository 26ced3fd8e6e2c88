"""Joins the lines of a paragraph, and decides whether a hyphen at the end of one belongs to its word."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import pairwise, starmap
from pathlib import Path

SPELLINGS = Path(__file__).with_name("spellings.txt")
"""Common English words, and the compounds that usually have a hyphen. `training/spellings.py` writes it."""

_SOFT_HYPHEN = "\xad"
_WORD = re.compile(r"[^\W\d_]++")
_PAIR = re.compile(r"\b([^\W\d_]++)-(?=([^\W\d_]++))")
_LAST_WORD = re.compile(r"(?<![^\W\d_])[^\W\d_]++(?=-\Z)")
_ENDING = re.compile(r"(?:s|es|d|ed|r|er|rs|ers|ing|ly|able|ness)\Z")
_NO_SPACES = re.compile("[\u0e00-\u0eff\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
_ADDRESS = re.compile(r"://|\bwww\.")
_REST_OF_ADDRESS = re.compile(r"[a-z0-9][\w-]*+[/.]\w")

# After these the hyphen stands for a word that comes later, as in "pre- and post-processing".
_CONJUNCTIONS = frozenset(("and", "or", "und", "oder", "bzw", "sowie"))
# Words that are more often syllables.
_PREFIX = re.compile(
    "al|an|as|at|be|com|con|de|dis|en|ex|for|in|inter|mis|of|over|par|per|pre|pro|re|sub|super|un|under"
)
_SUFFIX = re.compile("able|age|ally|ant|ate|ful|ing|ions?|less|ment|ness|ship|..?")
# Those that stay hyphenated before any word.
_COMPOUNDING = frozenset(("self", "well", "non", "cross", "quasi"))
# A typesetter that breaks words at all does so at least once in so many lines.
_LINES_FOR_A_BREAK = 100


class LineJoiner:
    """The document's own spelling decides. Failing that, a hyphen stays between two words that do not make a third."""

    def __init__(self, paragraphs: list[list[str]]) -> None:
        text = "\n".join(line for lines in paragraphs for line in _unbroken(lines))
        self._spellings = set(_WORD.findall(text))
        self._words = Counter(_WORD.findall(text.lower()))
        self._compounds = Counter(_PAIR.findall(text.lower()))
        line_ends = [pair for lines in paragraphs for pair in pairwise(lines)]
        self._breaks_words = len(line_ends) < _LINES_FOR_A_BREAK or any(starmap(self._is_sure_break, line_ends))
        self.joined = 0
        """How many words have lost their hyphen."""

    def join(self, lines: list[str]) -> str:
        pieces = lines[:1]
        for line in lines[1:]:
            before, after = pieces[-1].rpartition(" ")[2][-200:], line.partition(" ")[0]
            if before.endswith(("-", _SOFT_HYPHEN)) and before.strip("-"):
                hyphen = self._hyphen(before, after)
                pieces[-1] = pieces[-1][:-1] + hyphen
                self.joined += not hyphen
            elif not _runs_on(before, after):
                pieces.append(" ")
            pieces.append(line)
        return "".join(pieces).replace(_SOFT_HYPHEN, "")

    def _hyphen(self, before: str, after: str) -> str:
        if before.endswith(_SOFT_HYPHEN):
            return ""
        last, first = _LAST_WORD.search(before), _WORD.match(after)
        if not last or not first or _ADDRESS.search(before):
            return "-"
        head, tail = last[0].lower(), first[0].lower()
        if (whole := self._words[head + tail]) != (hyphenated := self._compounds[head, tail]):
            return "" if whole > hyphenated else "-"
        if f"{head}-{tail}" in _english_words():
            return "-"
        is_word = _is_english(head + tail)
        if after in _CONJUNCTIONS and not is_word:
            return "- "
        if len(head) == 1 or (first[0][0].isupper() and not (last[0] + first[0]).isupper()):
            return "-"
        if is_word:
            return ""
        if not self._breaks_words or (last[0].isupper() and first[0].islower()):
            return "-"
        is_in_compound = before[: last.start()].endswith("-") or after[first.end() :].startswith("-")
        if not is_in_compound and (_PREFIX.fullmatch(head) or _SUFFIX.fullmatch(tail)):
            return ""
        return "-" if head in _COMPOUNDING or (self._is_word(last[0]) and self._is_word(first[0])) else ""

    def _is_sure_break(self, line: str, following: str) -> bool:
        last, first = _LAST_WORD.search(line[-200:]), _WORD.match(following)
        whole = (last[0] + first[0]).lower() if last and first else ""
        return whole in self._words or _is_english(whole)

    def _is_word(self, word: str) -> bool:
        return word in self._spellings or _is_english(word.lower())


def _unbroken(lines: list[str]) -> Iterable[str]:
    """Without the halves of broken words, which are no evidence of how a word is spelt."""
    was_broken = False
    for line in lines:
        rest = line.partition(" ")[2] if was_broken else line
        was_broken = line.endswith(("-", _SOFT_HYPHEN))
        yield rest.rpartition(" ")[0] if was_broken else rest


def _runs_on(before: str, after: str) -> bool:
    if _NO_SPACES.match(before[-1]) and _NO_SPACES.match(after):
        return True
    if _ADDRESS.search(before) and before[-1] in "/._" and _REST_OF_ADDRESS.match(after):
        return True
    return len(before) > 1 and before[-1] in "–—"


def _is_english(word: str) -> bool:
    known = _english_words()
    if word in known:
        return True
    stems = (word[:-cut] for cut in range(1, 5) if _ENDING.match(word, len(word) - cut))
    return any(len(stem) > 3 and (stem in known or stem + "e" in known) for stem in stems)


@cache
def _english_words() -> frozenset[str]:
    return frozenset(SPELLINGS.read_text("utf-8").split())
