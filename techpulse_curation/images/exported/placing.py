"""Finds where in an article its page showed each picture, by the words on either side."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple
from unicodedata import normalize

# Chinese, Japanese and Thai have no spaces, so each of their characters counts as a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_LINK_TARGET = re.compile(r"\]\([^()\s]{0,2000}\)")
_LINE = re.compile(r"[^\n]*\n?")
_FENCE = re.compile(r"[ >]*(`{3,}|~{3,})")

_RUN = 3
"""Words in a row that must agree."""
_MOST_PLACES = 20
"""A run that an article has more often than this tells nothing."""
_SLACK = 6
"""By how many words a redaction, a list's number or a word that markup split may shift the rest."""
_FEWEST_WORDS = 5
_LEAST_SHARE = 0.4


class Showing(NamedTuple):
    """A picture's place on a page."""

    position: int
    before: str
    after: str


class _Anchor(NamedTuple):
    words: int
    """That agree."""
    word: int
    """The number of the article's first word after the picture."""


def offsets(text: str, showings: Sequence[Showing], title: str = "") -> list[int | None]:
    """For each showing of one page, in their order, the start of the line before which it belongs.

    It is None if the words around the picture are not the article's, as in a menu or a list of other stories.
    """
    article = _Words(text, title)
    found: list[int | None] = []
    last = 0
    for showing in showings:
        word = article.find(showing, last)
        last = last if word is None else word
        found.append(None if word is None else article.line_break(word))
    return list(_with_those_between(found, showings, len(text)))


def _with_those_between(found: list[int | None], showings: Sequence[Showing], end: int) -> Iterator[int | None]:
    """A picture between two of the article's follows the one before it. So does one without a word on either side."""
    placed = [number for number, offset in enumerate(found) if offset is not None]
    last = 0 if placed else end
    for number, (offset, showing) in enumerate(zip(found, showings, strict=True)):
        last = last if offset is None else offset
        is_inside = bool(placed) and placed[0] <= number <= placed[-1]
        yield last if is_inside or not _WORD.search(showing.before + showing.after) else None


def _folded(text: str) -> list[str]:
    return _WORD.findall(normalize("NFKC", text).casefold())


class _Words:
    """An article's words, after those of its title, which a page shows though the text may lack it."""

    def __init__(self, text: str, title: str) -> None:
        words = _folded(title)
        self._title, self._end = list(words), len(text)
        self._first_words: list[int] = []
        self._breaks: list[int] = []
        for start, block in _blocks(text):
            self._first_words.append(len(words))
            self._breaks.append(start)
            words += _folded(_LINK_TARGET.sub("]", block))
        self._count = len(words)
        self._runs: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for number in range(len(words) - _RUN + 1):
            self._runs[tuple(words[number : number + _RUN])].append(number)

    def find(self, showing: Showing, not_before: int) -> int | None:
        """The side that agrees better decides. Of places that agree as well, the page's order picks one."""
        anchors = [
            *self._anchors(_folded(showing.before), is_before=True),
            *self._anchors(_folded(showing.after), is_before=False),
        ]

        def support(anchor: _Anchor) -> tuple[int, bool, int, int]:
            together = sum(each.words for each in anchors if abs(each.word - anchor.word) <= _SLACK)
            return together, anchor.word >= not_before, anchor.words, -anchor.word

        return max(anchors, key=support).word if anchors else None

    def line_break(self, word: int) -> int:
        """The nearest, since a picture that floats inside a paragraph must not split a sentence."""
        starts, breaks = [*self._first_words, self._count], [*self._breaks, self._end]
        after = min(bisect_left(starts, word), len(starts) - 1)
        return breaks[after - 1 if after and word - starts[after - 1] < starts[after] - word else after]

    def _anchors(self, context: list[str], *, is_before: bool) -> Iterator[_Anchor]:
        """Each place in the article that has enough of these words, at about the same distances from one another."""
        runs = (self._runs.get(tuple(context[first : first + _RUN]), ()) for first in range(len(context) - _RUN + 1))
        hits = sorted((at - first, first) for first, found in enumerate(runs) for at in found[:_MOST_PLACES])
        gaps = [number for number, (one, other) in enumerate(pairwise(hits), start=1) if other[0] - one[0] > _SLACK]
        for start, stop in pairwise([0, *gaps, len(hits)] if hits else []):
            near = sorted(hits[start:stop], key=lambda hit: hit[1])
            agreeing = len({first + step for _, first in near for step in range(_RUN)})
            shift, first = near[-1] if is_before else near[0]
            word, unmatched = shift + first + _RUN * is_before, len(context) - first - _RUN if is_before else first
            if agreeing < min(len(context), max(_FEWEST_WORDS, _LEAST_SHARE * len(context))):
                continue
            # Other words between the picture and the article's first or last ones put it outside.
            is_beyond = word >= self._count if is_before else word - _SLACK <= len(self._title)
            if not (is_beyond and unmatched > (1 if is_before else _SLACK * 2)):
                yield _Anchor(agreeing, word)


def _blocks(text: str) -> Iterator[tuple[int, str]]:
    """The lines with their starts, but a block of code or a table as one, which no picture may split."""
    starts, fence, in_table = [], "", False
    for line in _LINE.finditer(text):
        is_row, marks = line[0].startswith("|"), found[1] if (found := _FENCE.match(line[0])) else ""
        if line[0].strip() and not fence and not (in_table and is_row):
            starts.append(line.start())
        fence = marks if not fence else "" if marks.startswith(fence) else fence
        in_table = is_row
    return ((start, text[start:stop]) for start, stop in pairwise([*starts, len(text)]))
