"""What any classifier says about documents, and how that becomes columns and signals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from techpulse_curation.core import Batch
from techpulse_curation.text.classified.labels import DOMAINS

Scores = NDArray[np.float64]

DECIMALS = 4
"""Scores are rounded, which hides the last bits that a matrix product owes to the rest of its batch."""


@dataclass(frozen=True)
class Predictions:
    domains: Scores
    """For each document, the probability of each of `DOMAINS`."""
    quality: NDArray[np.str_]
    quality_score: Scores
    evidence: Mapping[str, Scores] = field(default_factory=dict)
    """Further signals that explain the grade."""

    @classmethod
    def join(cls, parts: Sequence[Self], order: NDArray[np.intp] | slice = slice(None)) -> Self:
        return cls(
            domains=np.concatenate([part.domains for part in parts])[order],
            quality=np.concatenate([part.quality for part in parts])[order],
            quality_score=np.concatenate([part.quality_score for part in parts])[order],
            evidence={key: np.concatenate([part.evidence[key] for part in parts])[order] for key in parts[0].evidence},
        )

    @property
    def domain(self) -> NDArray[np.str_]:
        return np.array(DOMAINS)[self.domains.argmax(axis=1)]

    def topic_score(self, keep_domains: Sequence[str]) -> Scores:
        return self.domains[:, np.isin(DOMAINS, keep_domains or DOMAINS)].sum(axis=1).round(DECIMALS)


class Classifier(Protocol):
    """It is sent to the workers with every task, so it loads anything large there."""

    def revisions(self) -> dict[str, str]: ...

    def predict(self, documents: pa.Table) -> Predictions: ...


def judge(classifier: Classifier, keep_domains: Sequence[str], batch: Batch) -> Batch:
    predictions = classifier.predict(batch.documents)
    columns = {
        "domain": pa.array(predictions.domain),
        "domain_score": pa.array(predictions.domains.max(axis=1).round(DECIMALS)),
        "quality": pa.array(predictions.quality),
        "quality_score": pa.array(predictions.quality_score.round(DECIMALS)),
    }
    evidence = {name: values.round(DECIMALS) for name, values in predictions.evidence.items()}
    signals = {"topic_score": predictions.topic_score(keep_domains), **columns, **evidence}
    return batch.adding(columns, signals=signals)
