"""A worker's side of `filtered`: from a shard's documents to their signals, edits and evidence."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from techpulse_curation.engine.isolation import OnFailure
from techpulse_curation.models import fasttext_model
from techpulse_curation.models.toxicity import toxicity
from techpulse_curation.core import Batch
from techpulse_curation.store.schema import with_columns
from techpulse_curation.text.filtered.contamination import StoredBenchmarks, load_index
from techpulse_curation.text.filtered.curator import Findings, run_steps
from techpulse_curation.text.filtered.recipe import FilteredRecipe
from techpulse_curation.text.redaction.documents import redact_documents
from techpulse_curation.text.signals import ENGLISH_ONLY, measure

_FASTTEXT_CHARACTERS = 20_000


def judge(recipe: FilteredRecipe, benchmarks: StoredBenchmarks | None, documents: pa.Table) -> Batch:
    curated = Findings([])
    if recipe.curator_modifiers or recipe.curator_filters:
        curated = run_steps(documents["text"].to_pylist(), recipe.curator_modifiers, recipe.curator_filters)
        documents = with_columns(documents, text=pa.array(curated.texts, pa.string()))

    failures = curated.failures
    signals = _signals(documents, recipe, failures.__setitem__) | curated.signals
    notes = curated.notes
    # Before redaction, which could change a number inside a quoted item.
    if benchmarks:
        signals["benchmark_matches"], items = load_index(benchmarks).find(documents["text"])
        notes += [(index, f"quotes {item}") for index, item in enumerate(items) if item]

    edits = curated.edits
    if recipe.redact:
        documents, counts = redact_documents(documents, recipe.redact_except, failures.__setitem__)
        edits |= {f"redacted_{kind}": count for kind, count in counts.items()}

    notes += [(index, failure.detail) for index, failure in failures.items()]
    reasons = np.array([failures[index].reason if index in failures else "" for index in range(len(documents))])
    return Batch(
        documents,
        signals,
        reasons={failure.reason: reasons == failure.reason for failure in failures.values()},
        edits=edits,
        evidence={"detail": _details(notes, len(documents))},
    )


def _signals(documents: pa.Table, recipe: FilteredRecipe, on_failure: OnFailure) -> dict[str, Any]:
    signals: dict[str, Any] = measure(documents["text"], judge_code=recipe.judge_code, on_failure=on_failure)
    signals["toxicity"] = toxicity(documents["text"])
    foreign = np.asarray(documents["language"].fill_null("en")) != "en"
    for name in (*ENGLISH_ONLY, "toxicity"):
        signals[name] = pa.array(signals[name], mask=foreign)
    if recipe.fasttext_model:
        signals["fasttext_score"] = _fasttext_scores(documents["text"], recipe.fasttext_model, recipe.fasttext_label)
    return signals


def _fasttext_scores(texts: pa.ChunkedArray, location: str, label: str) -> NDArray[np.float64]:
    model, label = fasttext_model.load(location), fasttext_model.require_label(location, label)
    samples = pc.utf8_slice_codeunits(texts, 0, _FASTTEXT_CHARACTERS).to_pylist()
    return np.array([dict(model.predict(sample)).get(label, 0.0) for sample in samples])


def _details(notes: Iterable[tuple[int, str]], count: int) -> pa.Array:
    by_document = defaultdict(list)
    for index, note in notes:
        by_document[index].append(note)
    return pa.array(["; ".join(by_document.get(index, ())) or None for index in range(count)], pa.string())
