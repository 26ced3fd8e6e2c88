"""What a classifier says about documents, and how that becomes signals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from techpulse_curation.text.classified.labels import DOMAINS, GRADES

Scores = NDArray[np.float64]

DECIMALS = 4
"""Scores are rounded, which hides the last bits that a matrix product owes to the rest of its batch."""
GRADE_BOUNDS = (0.25, 0.75)
"""Halfway between the values of `GRADES`."""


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
        return domain_signals(self.domains, keep_domains)["topic_score"]


def domain_signals(domains: NDArray[Any], keep_domains: Sequence[str]) -> dict[str, NDArray[Any]]:
    """From each document's probability of each of `DOMAINS`."""
    return {
        "topic_score": domains[:, np.isin(DOMAINS, keep_domains or DOMAINS)].sum(axis=1, dtype=float).round(DECIMALS),
        "domain": np.array(DOMAINS)[domains.argmax(axis=1)],
        "domain_score": domains.max(axis=1),
    }


def grade_of(quality_score: NDArray[Any]) -> NDArray[np.str_]:
    return np.array(list(GRADES))[np.digitize(quality_score.astype(float).round(DECIMALS), GRADE_BOUNDS)]
