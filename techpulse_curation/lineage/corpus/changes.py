"""What differs between two texts, word by word."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import count, groupby
from typing import Literal, NamedTuple, Self

from rapidfuzz.distance import Levenshtein

MOST_CHARACTERS = 100_000

_WORD = re.compile(r"\s*+\S++\s*+|\s++")
# Fewer words than this between two changes are alike by chance, and would only chop the changes up.
_SHORTEST_MATCH = 3
_CONTEXT = 160


class Stretch(NamedTuple):
    kind: Literal["same", "removed", "added", "folded"]
    text: str


@dataclass(frozen=True)
class TextChange:
    stretches: list[Stretch]

    @classmethod
    def between(cls, before: str, after: str, *, from_page: bool = False) -> Self:
        """White space makes no difference, and after a page, neither do the marks of Markdown around a word."""
        old, new = _WORD.findall(before[:MOST_CHARACTERS]), _WORD.findall(after[:MOST_CHARACTERS])
        numbers, marks = defaultdict[str, int](count().__next__), "`*_#>|" * from_page
        compared = ([numbers[each.strip().strip(marks)] for each in side] for side in (old, new))
        blocks = Levenshtein.opcodes(*compared).as_list()
        ends = (blocks[0], blocks[-1]) if blocks else ()
        stretches = []
        for is_same, group in groupby(
            blocks, lambda each: each[0] == "equal" and (each[2] - each[1] >= _SHORTEST_MATCH or each in ends)
        ):
            first, *_, last = [*group] * 2
            removed, added = "".join(old[first[1] : last[2]]), "".join(new[first[3] : last[4]])
            stretches += [Stretch("same", added)] if is_same else [Stretch("removed", removed), Stretch("added", added)]
        if max(len(before), len(after)) > MOST_CHARACTERS:  # The two are cut at different words.
            del stretches[max((n + 1 for n, each in enumerate(stretches) if each.kind == "same"), default=2) :]
        return cls([each for each in stretches if each.text])

    def __bool__(self) -> bool:
        return any(each.kind != "same" for each in self.stretches)

    def words(self, kind: str) -> int:
        return sum(len(each.text.split()) for each in self.stretches if each.kind == kind)

    def side(self, left_out: str) -> list[Stretch]:
        return [each for each in self.stretches if each.kind != left_out]

    def folded(self) -> list[Stretch]:
        """With the middle of each long stretch that is the same set apart."""
        found = []
        for number, each in enumerate(self.stretches):
            start = each.text.find(" ", _CONTEXT) + 1 if number else 0
            stop = each.text.rfind(" ", 0, -_CONTEXT) + 1 if number < len(self.stretches) - 1 else len(each.text)
            if each.kind != "same" or stop - start < _CONTEXT or (number and not start):
                found.append(each)
            else:
                parts = each.text[:start], each.text[start:stop], each.text[stop:]
                found += [Stretch("same", parts[0]), Stretch("folded", parts[1]), Stretch("same", parts[2])]
        return [each for each in found if each.text]
