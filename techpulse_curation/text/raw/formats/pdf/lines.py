"""Words, and the lines that they form. Places are in points, to the right and downwards as the text is read."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from operator import attrgetter
from typing import NamedTuple

LIST_MARK = re.compile(r"[-–*•·∙◦▪■●○‣►➢✓]|\(?(?:\d{1,3}|[a-z]|[ivx]{2,4})[.)]|\[\d{1,3}\]")
CAPTION = re.compile(r"(?:fig(?:ure|\.)|table|listing|algorithm|abbildung|tabelle) ?[A-Z]?[\dIVX]+(?:\.\d+)?[.:]", re.I)
RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]+")
_MOST_DROP_CAPS = 10


class PlacedWord(NamedTuple):
    left: float
    right: float
    baseline: float
    size: float
    text: str
    is_monospaced: bool
    is_bold: bool
    is_after_space: bool
    """In the file's own order. The place alone cannot tell, since a slanted letter may reach over the space."""
    is_mirrored: bool = False


class Sheet(NamedTuple):
    """A page, turned so that its text is upright."""

    words: list[PlacedWord]
    top: float
    bottom: float


class TextLine:
    """Words side by side, with the size and baseline that most of them have."""

    __slots__ = ("baseline", "left", "right", "size", "top", "words")

    def __init__(self, words: Iterable[PlacedWord]) -> None:
        self.words = sorted(words)
        self.left, self.right = self.words[0].left, max(map(attrgetter("right"), self.words))
        usual = sorted(self.words, key=attrgetter("size", "baseline"))[len(self.words) // 2]
        self.size, self.baseline = usual.size, usual.baseline
        self.top = self.baseline - 0.7 * self.size

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def is_bold(self) -> bool:
        return all(word.is_bold for word in self.words)

    @property
    def is_monospaced(self) -> bool:
        """A listing's line numbers and comments may be in another font."""
        words = self.words[1:] if self.words[0].text.isdigit() and len(self.words) > 1 else self.words
        for at, word in enumerate(words):
            if not word.is_monospaced:
                return at > 0 and word.text.startswith(("#", "//", "/*"))
        return True

    @property
    def text(self) -> str:
        if self.words[0].is_mirrored:
            runs = groupby((word.text for word in self.words), is_right_to_left)
            return " ".join(" ".join(run if is_mirrored else [*run][::-1]) for is_mirrored, run in runs)
        return self.words[0].text + "".join(
            " " * (word.is_after_space or abs(word.left - before.right) > 0.08 * word.size) + word.text
            for before, word in pairwise(self.words)
        )

    def pieces(self, gap: float) -> Iterator["TextLine"]:
        """Cut wherever so many ems lie between two words, but not between an item and its mark."""
        start = 0
        for at, (before, word) in enumerate(pairwise(self.words), 1):
            space = (word.left - before.right) / word.size
            if space > gap and not (at == start + 1 and space < 3 and LIST_MARK.fullmatch(before.text)):
                yield TextLine(self.words[start:at])
                start = at
        yield TextLine(self.words[start:]) if start else self


def lines_of(words: Iterable[PlacedWord], tolerance: float = 0.55) -> list[TextLine]:
    """From the top down. Baselines may differ by so many ems: by default, enough for raised and lowered letters."""
    rows: list[list[PlacedWord]] = []
    baseline, size = -math.inf, 0.0
    for word in sorted(words, key=attrgetter("baseline")):
        drop = word.baseline - baseline
        if drop and drop > tolerance * min(max(size, word.size), 1.5 * min(size, word.size)):
            rows.append([])
            size = 0
        if word.size > size:
            baseline, size = word.baseline, word.size
        rows[-1].append(word)
    return list(map(TextLine, rows))


def with_drop_caps_raised(words: list[PlacedWord]) -> list[PlacedWord]:
    """A large initial stands on the baseline of a later line than the one that it begins."""
    large = 1.8 * min((word.size for word in words), default=0)
    initials = [
        at for at, word in enumerate(words) if word.size > large and word.text.isupper() and len(word.text) == 1
    ]
    raised = list(words)
    for at in sorted(initials, key=lambda at: -words[at].size)[:_MOST_DROP_CAPS]:
        cap = words[at]
        beside = [
            word
            for word in words
            if -1 < cap.baseline - word.baseline < cap.size > 1.8 * word.size and -2 < word.left - cap.right < word.size
        ]
        if len(beside) > 1:
            first = min(beside, key=attrgetter("baseline"))
            is_word = cap.text in "AI" and first.left - cap.right > 0.3 * first.size
            raised[at] = first._replace(left=cap.left, right=first.left, text=cap.text)
            raised[words.index(first)] = first._replace(is_after_space=is_word)
    return raised


def usual_size(lines: Sequence[TextLine]) -> float:
    letters = Counter[float]()
    for line in lines:
        letters[line.size] += sum(len(word.text) for word in line.words)
    return max(letters, key=letters.__getitem__, default=0)


def is_right_to_left(text: str) -> bool:
    return RIGHT_TO_LEFT.search(text) is not None
