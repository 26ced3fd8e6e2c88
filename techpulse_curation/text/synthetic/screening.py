"""Turns drafts into verdicts: decontaminated, redacted, held to their score, and deduplicated."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from techpulse_curation.core import Batch
from techpulse_curation.engine.isolation import StepFailure
from techpulse_curation.store import Mask
from techpulse_curation.store.ledger import UNANSWERED
from techpulse_curation.store.rules import apply_rules
from techpulse_curation.store.schema import document_id
from techpulse_curation.text.benchmarks import read_items
from techpulse_curation.text.overlap import OverlapIndex, ngram_table
from techpulse_curation.text.redaction.batches import redact_all
from techpulse_curation.text.schema import SAMPLES
from techpulse_curation.text.synthetic.drafts import SampleDraft
from techpulse_curation.text.synthetic.duplicates import Match, Survivors
from techpulse_curation.text.synthetic.kinds import KINDS, transcript
from techpulse_curation.text.synthetic.settings import Safeguards, SyntheticSettings
from techpulse_curation.text.synthetic.templates import Template


class SampleJudge:
    """It remembers the samples that stay, so it must see a crawl's drafts in order."""

    def __init__(self, recipe: SyntheticSettings, safeguards: Safeguards, templates: Mapping[str, Template]) -> None:
        self._recipe, self._safeguards, self._templates = recipe, safeguards, templates
        self._survivors = Survivors()
        items = [item for location in safeguards.benchmarks for item in read_items(location)]
        ngrams = ngram_table(items, safeguards.benchmark_ngram) if items else None
        self._benchmarks = OverlapIndex(ngrams) if ngrams else None

    def verdicts(self, drafts: Sequence[SampleDraft]) -> Batch:
        signals = {
            "kind": pa.array([draft.kind for draft in drafts]),
            "tokens": pa.array([draft.tokens for draft in drafts]),
            "score": pa.array([draft.score for draft in drafts], pa.float64()),
        }
        # Before redaction, which could change a number inside a quoted item.
        quoted = self._quoted_items(drafts)
        edits = self._redact(drafts)
        reasons = _masks([draft.fault for draft in drafts]) | apply_rules(self._recipe.rules(), signals)
        reasons[UNANSWERED] = np.array([bool(draft.rejection and not draft.rejection.is_final) for draft in drafts])
        reasons["contaminated"] = np.array([item is not None for item in quoted])

        rows = [self._row(draft) for draft in drafts]
        dropped = np.any(list(reasons.values()), axis=0)
        matches = [None if out else self._match(row) for row, out in zip(rows, dropped, strict=True)]
        return Batch(
            pa.Table.from_pylist(rows, SAMPLES),
            signals,
            reasons | _masks([match and match.reason for match in matches]),
            edits,
            evidence={
                "duplicate_of": [match and match.survivor for match in matches],
                "similarity": [match and match.similarity for match in matches],
                "detail": [f"quotes {item}" if item else d.detail for d, item in zip(drafts, quoted, strict=True)],
            },
        )

    def _quoted_items(self, drafts: Sequence[SampleDraft]) -> list[str | None]:
        allowed = self._safeguards.max_benchmark_matches
        if self._benchmarks is None or allowed is None:
            return [None] * len(drafts)
        found = self._benchmarks.find(pa.array([transcript(draft.messages) for draft in drafts]))
        return [item if count > allowed else None for count, item in zip(*found, strict=True)]

    def _redact(self, drafts: Sequence[SampleDraft]) -> dict[str, NDArray[np.int64]]:
        owned = [(number, message) for number, draft in enumerate(drafts) for message in draft.messages]
        contents = pa.array([message["content"] for _, message in owned], pa.string())

        def drop(place: int, failure: StepFailure) -> None:
            draft = drafts[owned[place][0]]
            draft.fault, draft.detail = failure.reason, failure.detail

        redacted, counts = redact_all(contents, self._safeguards.redact_except, drop)
        edits: dict[str, NDArray[np.int64]] = defaultdict(lambda: np.zeros(len(drafts), dtype=np.int64))
        for place, kinds in counts.items():
            number, message = owned[place]
            message["content"] = redacted[place].as_py()
            for kind, count in kinds.items():
                edits[f"redacted_{kind}"][number] += count
        return dict(edits)

    def _row(self, draft: SampleDraft) -> dict[str, Any]:
        source = draft.document
        return dict(source) | {
            "id": document_id(source["crawl"], source["id"], draft.kind),
            "source_id": source["id"],
            "text": transcript(draft.messages),
            "carried": None,
            "model_written": True,
            "kind": draft.kind,
            "model": self._recipe.model,
            "prompt_version": self._templates[draft.kind].version,
            "messages": draft.messages,
        }

    def _match(self, row: dict[str, Any]) -> Match | None:
        compared = row["messages"][KINDS[row["kind"]].compared]
        return self._survivors.admit(row["id"], "\n".join(message["content"] for message in compared))


def _masks(reasons: Sequence[str | None]) -> dict[str, Mask]:
    return {name: np.array([each == name for each in reasons]) for name in set(reasons) if name}
