"""The last pass: removes templates from a draft, tells each text's language, and gives the verdicts."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from techpulse_curation.core import Batch
from techpulse_curation.store.manifest import StoredFile
from techpulse_curation.store.schema import with_columns
from techpulse_curation.text.extracted.drafts import EDITS, REFUSALS, Draft
from techpulse_curation.text.extracted.language import identify, language_model
from techpulse_curation.text.extracted.recipe import ExtractedRecipe


def judge(draft: Draft, recipe: ExtractedRecipe, templates: StoredFile | None) -> Iterator[Batch]:
    documents = draft.read()
    edits = {name: np.asarray(documents[name].fill_null(0)) for name in EDITS}
    if templates:
        from techpulse_curation.text.extracted.templates.removal import load_templates, remove_templates

        stripped, edits["template"] = remove_templates(documents, load_templates(draft.store, templates))
        documents = with_columns(documents, text=stripped)

    texts = documents["text"].to_pylist()
    model = language_model(recipe.language_model)
    guesses = [identify(text, model) for text in texts]
    languages = pa.array([guess.language for guess in guesses], pa.string())
    scores = pa.array([guess.score for guess in guesses], pa.float64())

    refusals = documents["refusal"]
    reasons = {reason: np.asarray(pc.equal(refusals, reason).fill_null(False)) for reason in REFUSALS}
    reasons["no_text"] = np.array([not text or text.isspace() for text in texts]) & np.asarray(refusals.is_null())
    yield Batch(
        with_columns(documents, language=languages),
        signals={"language": languages, "language_score": scores},
        reasons=reasons,
        edits=edits,
        evidence={"detail": documents["detail"]},
    )
