"""The step that turns the scores into a verdict."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from techpulse_curation.core import Batch, Check, Finding, Reason, Step, Subject, terms
from techpulse_curation.store import Rule
from techpulse_curation.text.classified.columns import scores_of
from techpulse_curation.text.classified.labels import GRADES
from techpulse_curation.text.classified.settings import ClassifiedSettings
from techpulse_curation.text.languages import LANGUAGES_READ, noting_unread
from techpulse_curation.text.schema import CLASSIFIED


def _warnings(subject: Subject) -> Finding:
    return Finding([remark.text for remark in subject.manifest.remarks if remark.warns])


class TopicAndQuality(Step[ClassifiedSettings]):
    """Keeps the documents that are on topic and good enough."""

    schema = CLASSIFIED
    checks = (LANGUAGES_READ, Check("well_taught", "The model could learn from its topic and labels.", _warnings))
    reasons = terms(
        off_topic=Reason("It is not on topic.", "min_topic_score", "keep_domains", "topic", "labels"),
        low_quality=Reason("Its quality is graded too low.", "min_quality", "labels"),
    )

    def rules(self) -> Sequence[Rule]:
        settings = self.settings
        good_enough = tuple(grade for grade, value in GRADES.items() if value >= GRADES[settings.min_quality])
        return (
            Rule("off_topic", "topic_score", at_least=settings.min_topic_score if settings.has_topic else None),
            Rule("low_quality", "quality", one_of=good_enough),
        )

    @classmethod
    def threshold_keys(cls, settings: Any) -> set[str]:
        # The topic score is a sum over the kept domains, so it is other domains that need the model, and not none.
        return {"min_topic_score", "min_quality"} | (set() if settings.keep_domains else {"keep_domains"})

    def apply(self, batch: Batch) -> Batch:
        """A rule does not apply to a document that lacks its signal."""
        columns = {name: batch.signals[name] for name in ("domain", "domain_score", "quality", "quality_score")}
        unread = {matter: np.isnan(scores_of(batch, f"{matter}_score")) for matter in ("topic", "quality")}
        return noting_unread(batch.adding(columns), unread)
