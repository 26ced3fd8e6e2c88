"""Finds the label that is about a document, even where the pipeline or a spreadsheet has changed its text a little."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import pyarrow as pa
import pyarrow.compute as pc

from techpulse_curation.text.classified.teaching.labels import Label, text_key

COMPARED_CHARACTERS = 30_000
"""A spreadsheet's cell holds little more."""
_NEAR_COPY = 0.8
_SAME_NAME = 0.4
"""Ids such as 1 and 2 recur from one file to the next, so an id alone is not enough."""
_END_CHARACTERS, _END_WORDS = 200, 6


class Verdict(NamedTuple):
    verdict: str
    by_model: bool


@dataclass(frozen=True)
class LabelIndex:
    """For the labels of one matter. It holds no text."""

    verdicts: list[Verdict]
    keys: list[str]
    sketches: list[bytes | None]
    by_clue: dict[str, list[int]]
    """By a name, or by the words at either end of a text."""

    @classmethod
    def of(cls, labels: Sequence[Label]) -> Self:
        texts, by_clue = pa.array([label.row.text for label in labels], pa.large_string()), defaultdict(list)
        for number, (label, ends) in enumerate(zip(labels, _ends(texts), strict=True)):
            for clue in (*ends, *label.names):
                by_clue[clue].append(number)
        verdicts = [Verdict(label.verdict, label.by_model) for label in labels]
        sketches = [_sketch(label.row.text) for label in labels]
        return cls(verdicts, [label.key for label in labels], sketches, dict(by_clue))

    def find(self, documents: pa.Table) -> dict[int, Verdict]:
        """By row. Of several labels, a person's comes first, and then the one whose text is most alike."""
        found = {}
        names = zip(*(documents[name].to_pylist() for name in ("id", "source_id", "url")), strict=True)
        for row, (ends, own_names) in enumerate(zip(_ends(documents["text"]), names, strict=True)):
            least = {number: _NEAR_COPY for end in ends for number in self.by_clue.get(end, ())}
            least |= {number: _SAME_NAME for name in own_names for number in self.by_clue.get(name, ())}
            if least and (alike := list(self._alike(documents["text"][row].as_py(), least))):
                found[row] = self.verdicts[min(alike)[-1]]
        return found

    def _alike(self, text: str, least: dict[int, float]) -> Iterator[tuple[bool, float, int]]:
        from techpulse_curation.store.sketches import as_rows, similarities  # Numba is slow to import.

        key, sketch = text_key(text), _sketch(text)
        yield from ((self.verdicts[number].by_model, -2, number) for number in least if self.keys[number] == key)
        sketched = {number: each for number in least if (each := self.sketches[number])}
        if sketch and sketched:
            for number, similarity in zip(sketched, similarities(sketch, as_rows([*sketched.values()])), strict=True):
                if similarity >= least[number]:
                    yield self.verdicts[number].by_model, -similarity, number


def _ends(texts: pa.Array | pa.ChunkedArray) -> Iterator[tuple[str, str]]:
    texts = pc.utf8_trim_whitespace(texts)
    openings = pc.utf8_slice_codeunits(texts, 0, _END_CHARACTERS).to_pylist()
    for opening, ending in zip(openings, pc.utf8_slice_codeunits(texts, -_END_CHARACTERS).to_pylist(), strict=True):
        yield text_key(" ".join(opening.split()[:_END_WORDS])), text_key(" ".join(ending.split()[-_END_WORDS:]))


def _sketch(text: str) -> bytes | None:
    from techpulse_curation.store.sketches import sketches

    return next(iter(next(sketches(pa.table({"text": [text[:COMPARED_CHARACTERS]]}), [()]))), None)
