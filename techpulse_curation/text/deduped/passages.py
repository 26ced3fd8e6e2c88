"""The step that removes repeated passages."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from techpulse_curation.core import Batch, Reason, Task, Work, terms
from techpulse_curation.core.work import then
from techpulse_curation.dedup.drafts import write_segment
from techpulse_curation.dedup.parts import Layer, Part
from techpulse_curation.dedup.passages.choice import REMOVALS
from techpulse_curation.dedup.passages.layer import PassageLayer
from techpulse_curation.dedup.passages.scheme import HOLDERS, HashedWords
from techpulse_curation.dedup.passages.search import find_repeated_passages
from techpulse_curation.engine.passes import Group
from techpulse_curation.store import Mask
from techpulse_curation.store.buffers import Texts
from techpulse_curation.text.deduped.search import TextComparison


class RepeatedPassages(TextComparison):
    """Can remove passages that an earlier document holds."""

    revision = 1
    switch = "passages"
    signals = terms(
        {HOLDERS: "The ids of the documents in which those passages stay, with spaces between."},
        passage_words="How many words it has lost as repeated passages.",
    )
    edits = terms(repeated_passage="Words were removed that an earlier document holds in a run of 50 or more.")
    reasons = terms(
        only_repeated_passages=Reason(
            "Without repeated passages nothing is left of it, or of the document that it is a copy of.", "passages"
        )
    )

    def layers(self) -> list[Layer]:
        return [PassageLayer(_words)]

    def plan(self, work: Work, tasks: Sequence[Task]) -> Sequence[Task]:
        if not tasks:
            return tasks
        index, duplicates = self.comparison(work)
        removals = find_repeated_passages(work, index, duplicates.stays)
        duplicates.record_emptied(removals.emptied)
        stays = np.split(duplicates.stays, [part.first_node - index.first_new for part in index.new[1:]])
        return [
            then(task, partial(_cut, work.folder, part, removals.by_part.get(number), stays[number]))
            for number, (task, part) in enumerate(zip(tasks, index.new, strict=True))
        ]


def _words(texts: Texts) -> HashedWords:
    from techpulse_curation.text.deduped.words import hash_words  # Only workers need Numba, which is slow to import.

    return hash_words(texts)


def _cut(folder: str, part: Part, removals: Group | None, stays: Mask, batch: Batch) -> Batch:
    from techpulse_curation.text.deduped.cuts import without_runs

    table = (removals.read() if removals else REMOVALS.empty_table()).sort_by(
        [("node", "ascending"), ("start", "ascending"), ("stop", "ascending")]
    )
    runs: list[tuple[int, int, int]] = []
    holders: dict[int, dict[str, None]] = defaultdict(dict)
    for node, start, stop, holder in zip(*table.select(REMOVALS.names).to_pydict().values(), strict=True):
        row = node - part.first_node
        holders[row][holder] = None
        joins_last = runs and runs[-1][0] == row and runs[-1][2] >= start
        runs.append((row, runs.pop()[1] if joins_last else start, stop))

    spans = np.array(runs, np.int64).reshape(-1, 3)
    rows, starts, stops = spans.T
    named = pa.array([" ".join(holders.get(row, ())) or None for row in range(len(batch))], pa.string())
    return replace(batch, attachments=write_segment(part, stays, [PassageLayer(_words, runs)], folder)).adding(
        {"text": without_runs(batch.documents["text"], spans)} if runs else {},
        signals={"passage_words": np.bincount(rows, stops - starts, len(batch)).astype(np.int64), HOLDERS: named},
        edits={"repeated_passage": np.bincount(rows, minlength=len(batch))},
    )
