"""Finds the label that is about a document, even where the pipeline or a spreadsheet has changed its text a little."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import pyarrow as pa
import pyarrow.compute as pc

from techpulse_curation.text.classified.teaching.reading import Label, text_key

COMPARED_CHARACTERS = 30_000
"""A spreadsheet's cell holds little more."""
_NEAR_COPY = 0.8
_SAME_NAME = 0.4
"""Ids such as 1 and 2 recur from one file to the next, so an id alone is not enough."""
_END_CHARACTERS, _END_WORDS = 200, 6
_CROWD = 50


class Verdict(NamedTuple):
    verdict: str
    by_model: bool


@dataclass(frozen=True)
class LabelIndex:
    """For the labels of one matter. It holds no text."""

    verdicts: list[Verdict]
    sketches: list[bytes | None]
    by_text: dict[str, int]
    by_clue: dict[str, list[int]]
    """By a name, or by the words at either end of a text. One that many share leads only to a look in `by_text`."""

    @classmethod
    def of(cls, labels: Sequence[Label]) -> Self:
        texts, by_clue = pa.array([label.row.text for label in labels], pa.large_string()), defaultdict(list)
        for number, (label, ends) in enumerate(zip(labels, _ends(texts), strict=True)):
            for clue in (*ends, *label.names):
                by_clue[clue].append(number)
        return cls(
            [Verdict(label.verdict, label.by_model) for label in labels],
            [_sketch(label.row.text) for label in labels],
            {label.key: number for number, label in enumerate(labels)},
            {clue: numbers if len(numbers) <= _CROWD else [] for clue, numbers in by_clue.items()},
        )

    def find(self, documents: pa.Table) -> dict[int, Verdict]:
        """By row. Of several labels, a person's comes first, and then the one whose text is most alike."""
        found = {}
        names = zip(*(documents[name].to_pylist() for name in ("id", "source_id", "url")), strict=True)
        for row, (ends, own_names) in enumerate(zip(_ends(documents["text"]), names, strict=True)):
            clues = dict.fromkeys(ends, _NEAR_COPY) | dict.fromkeys(own_names, _SAME_NAME)
            if self.by_clue.keys().isdisjoint(clues):
                continue
            least = {number: bound for clue, bound in clues.items() for number in self.by_clue.get(clue, ())}
            if alike := dict(self._alike(documents["text"][row].as_py(), least)):
                found[row] = self.verdicts[
                    min(alike, key=lambda each: (self.verdicts[each].by_model, -alike[each], each))
                ]
        return found

    def _alike(self, text: str, least: dict[int, float]) -> Iterator[tuple[int, float]]:
        """Each label's number and similarity. The very same text counts for more than any sketch can."""
        from techpulse_curation.store.sketches import as_rows, similarities  # Numba is slow to import.

        sketched = {number: each for number in least if (each := self.sketches[number])}
        if sketched and (sketch := _sketch(text)):
            pairs = zip(sketched, similarities(sketch, as_rows([*sketched.values()])), strict=True)
            yield from ((number, similarity) for number, similarity in pairs if similarity >= least[number])
        if (same := self.by_text.get(text_key(text))) is not None:
            yield same, 2


def _ends(texts: pa.Array | pa.ChunkedArray) -> Iterator[tuple[str, str]]:
    texts = pc.utf8_trim_whitespace(texts)
    openings = pc.utf8_slice_codeunits(texts, 0, _END_CHARACTERS).to_pylist()
    for opening, ending in zip(openings, pc.utf8_slice_codeunits(texts, -_END_CHARACTERS).to_pylist(), strict=True):
        yield text_key(" ".join(opening.split()[:_END_WORDS])), text_key(" ".join(ending.split()[-_END_WORDS:]))


def _sketch(text: str) -> bytes | None:
    from techpulse_curation.store.sketches import sketches

    return next(iter(next(sketches(pa.table({"text": [text[:COMPARED_CHARACTERS]]}), [()]))), None)
