"""Says how likely each block is to be main text."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from techpulse_curation.text.extracted.first_release.features import describe, weigh
from techpulse_curation.text.extracted.first_release.layout import FirstLayout, Numbers

WEIGHTS = Path(__file__).with_name("classifier.npz")


class FirstClassifier(NamedTuple):
    """A linear model takes a first look. Small networks then judge each block knowing what it made of the others."""

    first: Numbers
    first_bias: Numbers
    hidden: Numbers
    """By network, unit and feature."""
    hidden_bias: Numbers
    output: Numbers
    output_bias: Numbers

    def beliefs(self, layout: FirstLayout) -> Numbers:
        features = with_first_look(layout, describe(layout), self.first, self.first_bias)
        units = np.maximum(self.hidden @ features + self.hidden_bias, 0)
        return _probability(self.output @ units + self.output_bias).mean(axis=(0, 1))


def with_first_look(layout: FirstLayout, features: Numbers, weights: Numbers, bias: Numbers) -> Numbers:
    return np.vstack((features, weigh(layout, _probability(weights @ features + bias))))


@cache
def shipped_classifier() -> FirstClassifier:
    with np.load(WEIGHTS) as arrays:
        return FirstClassifier(**{name: arrays[name].astype(float) for name in FirstClassifier._fields})


def _probability(logits: Numbers) -> Numbers:
    return (1 + np.tanh(logits / 2)) / 2
