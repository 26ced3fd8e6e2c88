"""Fits every head that the examples have labels for, on all of them or on all but a fold."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sklearn.model_selection import GroupKFold

from techpulse_curation.errors import UserError
from techpulse_curation.store import Mask
from techpulse_curation.text.classified.builtin import BuiltinClassifier
from techpulse_curation.text.classified.features import Features, describe
from techpulse_curation.text.classified.heads import LABELS, Head, Heads, features_revision, load_heads
from techpulse_curation.text.classified.labels import TECHNOLOGY
from techpulse_curation.text.classified.predictions import Predictions
from techpulse_curation.text.classified.train.examples import Example
from techpulse_curation.text.classified.train.fitting import fit_head

FOLDS = 5
LEAST_EXAMPLES = 5
"""Of each of two labels."""
_ENOUGH_OTHERS = 100

_OPENING = re.compile(r".{400,900}?[.!?](?=\s)", re.DOTALL)
_OPENING_WEIGHT = 0.1


class Trainer:
    def __init__(self, examples: Sequence[Example]) -> None:
        self.examples = examples
        self.labels = {
            head: np.array([example.labels.get(head, "") for example in examples])
            for head in LABELS
            if any(head in example.labels for example in examples)
        }
        for head, labels in self.labels.items():
            _check_enough(head, labels)
        self._weights = np.array([example.weight for example in examples])
        self._whole = describe(pa.array([example.text for example in examples], pa.large_string()))
        # An opening is as good as its text and on the same topic. Without them, a head would learn that short is bad.
        self._openings = describe(pa.array([_opening(example.text) for example in examples]))

    def fit(self, chosen: Mask | bool = True) -> Heads:
        """Heads that have no labels stay as they are shipped."""
        heads = {head: self._fit(head, labels, (labels != "") & chosen) for head, labels in self.labels.items()}
        if (domains := self.labels.get("domain")) is not None:
            sides = np.where(np.isin(domains, TECHNOLOGY), "yes", "no")
            heads["technology"] = self._fit("technology", sides, (domains != "") & chosen)
        if heads.keys() != LABELS.keys():
            return load_heads().replacing(heads)
        return Heads(features=features_revision(), heads=heads)

    def held_out(self, folds: int = FOLDS) -> Predictions:
        """Each example, as judged by heads that were not fitted on it or on its host."""
        masks = list(self._folds(folds))
        parts = [BuiltinClassifier(self.fit(~fold)).from_features(self._whole[fold]) for fold in masks]
        return Predictions.join(parts, np.argsort(np.concatenate([np.flatnonzero(fold) for fold in masks])))

    def _folds(self, folds: int) -> Iterator[Mask]:
        groups = [example.host or example.text[:200] for example in self.examples]
        if len(set(groups)) < 2 * folds:  # The crawl of a few sites.
            groups = [example.text[:200] for example in self.examples]
        numbers = np.unique(groups, return_inverse=True)[1]
        if numbers.max() + 1 < folds:
            raise UserError(f"the examples are copies of {numbers.max() + 1} texts, which is too few to hold any out")
        for _, held in GroupKFold(folds, shuffle=True, random_state=0).split(numbers, groups=numbers):
            yield np.isin(np.arange(len(numbers)), held)

    def _fit(self, head: str, labels: NDArray[np.str_], chosen: Mask) -> Head:
        if not chosen.any():
            raise UserError(f"the {head} examples come from so few hosts that none can be held out; add others")
        labels, weights = labels[chosen], self._weights[chosen]
        return fit_head(
            head,
            Features.stack([self._whole[chosen], self._openings[chosen]]),
            np.tile(labels, 2),
            np.concatenate([weights * (1 - _OPENING_WEIGHT), weights * _OPENING_WEIGHT]),
        )


def _opening(text: str) -> str:
    return found[0] if (found := _OPENING.match(text)) else text[:900]


def _check_enough(head: str, labels: NDArray[np.str_]) -> None:
    counts = Counter(labels[labels != ""].tolist())
    if sum(count >= LEAST_EXAMPLES for count in counts.values()) < 2:
        found = ", ".join(f"{count} {label}" for label, count in counts.most_common(5))
        raise UserError(f"the {head} head needs two labels with {LEAST_EXAMPLES} examples each, and has {found}")
    others = sum(count for label, count in counts.items() if label not in TECHNOLOGY)
    needed = max(LEAST_EXAMPLES, min(counts.total() // 10, _ENOUGH_OTHERS))
    if head == "domain" and others < needed:
        raise UserError(
            f"the domain head needs {needed} examples from outside technology, and has {others}; "
            "without them it would take every document for on topic"
        )
