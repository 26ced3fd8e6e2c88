"""Learns from the labels of one matter, says how well that went, and applies both to documents."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from techpulse_curation.core import Batch, Work
from techpulse_curation.store import Mask
from techpulse_curation.text.classified.columns import embedded, with_signals
from techpulse_curation.text.classified.labels import GRADES
from techpulse_curation.text.classified.predictions import GRADE_BOUNDS, Scores, grade_of
from techpulse_curation.text.classified.settings import ClassifiedSettings
from techpulse_curation.text.classified.space import space_of
from techpulse_curation.text.classified.teaching import learning
from techpulse_curation.text.classified.teaching.learning import Lessons, features_of, log_odds_of, score_of
from techpulse_curation.text.classified.teaching.matching import LabelIndex
from techpulse_curation.text.classified.teaching.reading import COLUMNS, Label, Matter
from techpulse_curation.text.embedding import EmbeddingModel
from techpulse_curation.text.languages import ENGLISH, readable

ENOUGH_TO_TELL = 10
"""Of each side."""
_SCORES = {"no": 0.0, "yes": 1.0, **GRADES}
_WHOSE = {False: "a label", True: "a model's label"}
_IN_WORDS = {"no": "off topic", "yes": "on topic"} | {grade: f"{grade} quality" for grade in GRADES}


@dataclass(frozen=True)
class Taught:
    matter: Matter
    model: EmbeddingModel | None
    weights: Scores | None
    index: LabelIndex

    def applied_to(self, batch: Batch) -> Batch:
        if self.weights is not None:
            added = features_of(batch, self.matter, space_of(self.model)) @ self.weights
            scores = score_of(log_odds_of(batch, self.matter) + added, self.matter)
            batch = self._scored(batch, read := embedded(batch), scores[read])
        found = self.index.find(batch.documents)
        labelled, verdicts = np.isin(np.arange(len(batch)), list(found)), [each.verdict for each in found.values()]
        batch = self._scored(batch, labelled, np.array([_SCORES[each] for each in verdicts], dtype=float))
        notes = {
            row: f"decided by {_WHOSE[by_model]}: {_IN_WORDS[verdict]}" for row, (verdict, by_model) in found.items()
        }
        return with_signals(batch, labelled, **{f"{self.matter}_label": np.array(verdicts, dtype=str)}).noting(notes)

    def _scored(self, batch: Batch, chosen: Mask, scores: Scores) -> Batch:
        grades = {"quality": grade_of(scores)} if self.matter == "quality" else {}
        return with_signals(batch, chosen, **{f"{self.matter}_score": scores}, **grades)


@dataclass(frozen=True)
class Teacher:
    matter: Matter
    labels: Sequence[Label]
    lessons: Lessons
    """From those of the labels whose language the embeddings read."""
    model: EmbeddingModel | None
    is_fitted: bool
    """Whether most of those have their scores from a model that was fitted to labels, and not from descriptions."""
    threshold: float

    @classmethod
    def of(
        cls, labels: Sequence[Label], judged: Batch, settings: ClassifiedSettings, model: EmbeddingModel | None
    ) -> Self:
        matter, read = labels[0].matter, embedded(judged)
        targets = np.array([learning.TARGETS[label.verdict] for label in labels])
        lessons = Lessons(features_of(judged, matter, space_of(model)), log_odds_of(judged, matter), targets)
        mostly_english = 2 * readable(judged.documents, ENGLISH)[read].sum() >= read.sum()
        if matter == "quality":
            return cls(matter, labels, lessons.among(read), model, mostly_english, GRADE_BOUNDS[0])
        is_fitted = mostly_english and not settings.topic
        return cls(matter, labels, lessons.among(read), model, is_fitted, settings.min_topic_score)

    def teach(self, work: Work) -> Taught:
        weights, column = learning.learn(self.lessons, is_fitted=self.is_fitted), COLUMNS[self.matter]
        counts = Counter(label.verdict for label in self.labels)
        tally = ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in reversed(_SCORES) if verdict in counts)
        if by_model := sum(label.by_model for label in self.labels):
            tally += f" ({by_model:,} model-labelled)"
        work.remark(f"Labels for {column}: {tally}. {self._how_well()}")
        if unread := len(self.labels) - len(self.lessons.targets):
            fault = f"the embeddings cannot read the language of {unread:,} of the labels for {column}"
            work.remark(f"{fault}, which decide only their own documents; see classified.embedding_model", warns=True)
        if len(set(self.lessons.targets)) == 1:
            fault = f"the labels for {column} are of one class only, so they decide only their own documents"
            work.remark(f"{fault}; label some of the other class to adjust the model", warns=True)
        elif weights is None and len(self.lessons.targets):
            fault = "They decide their own documents, but are too few to improve the model for others"
            work.remark(f"{fault}; that takes {learning.ENOUGH_TO_REFINE}.")
        return Taught(self.matter, self.model, weights, LabelIndex.of(self.labels))

    def _how_well(self) -> str:
        wanted = self.lessons.targets > 0.5
        if min(wanted.sum(), (~wanted).sum()) < ENOUGH_TO_TELL:
            return f"Too few labels to tell precision and recall; that takes {ENOUGH_TO_TELL} on each side."

        def figures(log_odds: Scores) -> tuple[float, float]:
            kept = score_of(log_odds, self.matter) >= self.threshold
            return (kept & wanted).sum() / max(kept.sum(), 1), (kept & wanted).sum() / wanted.sum()

        after, before = (
            figures(learning.held_out(self.lessons, is_fitted=self.is_fitted)),
            figures(self.lessons.log_odds),
        )
        words = "Cross-validated precision {:.2f} and recall {:.2f}, against {:.2f} and {:.2f} without labels."
        return words.format(*after, *before)
