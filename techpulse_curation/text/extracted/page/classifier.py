"""Says how likely each block is to be main text. `python -m training.extraction` fits the weights."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from techpulse_curation.text.extracted.page.features import describe, weigh
from techpulse_curation.text.extracted.page.layout import Numbers, PageLayout

WEIGHTS = Path(__file__).with_name("classifier.npz")


class BlockClassifier(NamedTuple):
    """A linear model takes a first look. Small networks then judge each block knowing what it made of the others."""

    first: Numbers
    first_bias: Numbers
    hidden: Numbers
    """By network, unit and feature."""
    hidden_bias: Numbers
    output: Numbers
    output_bias: Numbers

    def beliefs(self, layout: PageLayout) -> Numbers:
        features = with_first_look(layout, describe(layout), self.first, self.first_bias)
        units = np.maximum(self.hidden @ features + self.hidden_bias, 0)
        return _probability(self.output @ units + self.output_bias).mean(axis=(0, 1))


def with_first_look(layout: PageLayout, features: Numbers, weights: Numbers, bias: Numbers) -> Numbers:
    return np.vstack((features, weigh(layout, _probability(weights @ features + bias))))


@cache
def shipped_classifier() -> BlockClassifier:
    with np.load(WEIGHTS) as arrays:
        return BlockClassifier(**{name: arrays[name].astype(float) for name in BlockClassifier._fields})


def _probability(logits: Numbers) -> Numbers:
    return (1 + np.tanh(logits / 2)) / 2
