"""Fits one head."""

import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack
from sklearn.linear_model import LogisticRegression

from techpulse_curation.text.classified.features import FORM, Features
from techpulse_curation.text.classified.heads import TOKEN_STEP, Head
from techpulse_curation.text.classified.predictions import Scores


@dataclass(frozen=True)
class Prior:
    """How large a weight is expected to be, by the kind of feature. These were chosen by cross-validation."""

    embedding: float
    form: float
    """For each standard deviation of a statistic."""
    token: float = 0
    """A head with more than two labels reads no tokens."""


PRIORS = {
    "domain": Prior(2.0, 0),
    "technology": Prior(1.25, 0.06, 3.5),
    "quality": Prior(0.9, 0.18, 1.5),
    "spam": Prior(1.0, 0.3, 2.0),
    "technical": Prior(1.5, 0.03, 3.5),
}


def fit_head(name: str, features: Features, labels: NDArray[np.str_], weights: Scores) -> Head:
    prior, dense = PRIORS[name], features.dense
    if len(set(labels)) == 1:
        return Head(weights={labels[0]: [0.0] * (dense.shape[1] + 1)})

    centre, scale = dense.mean(axis=0), np.full(dense.shape[1], prior.embedding)
    scale[FORM] = prior.form / dense[:, FORM].std(axis=0).clip(min=0.01)
    rows = (dense - centre) * scale
    if prior.token and len(set(labels)) == 2:
        rows = hstack([csr_array(rows), features.tokens * prior.token], format="csr")
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # It takes many labels for numbers.
        model = LogisticRegression(max_iter=500).fit(rows, labels, sample_weight=weights)

    slopes, of_tokens = model.coef_[:, : len(scale)] * scale, model.coef_[0, len(scale) :] * prior.token
    fitted = np.column_stack([slopes, model.intercept_ - slopes @ centre]).round(4)
    if len(model.classes_) == 2:  # scikit-learn then leaves out the first label's row, which is all zeros.
        fitted = np.vstack([np.zeros_like(fitted), fitted])
    return Head(
        weights=dict(zip(model.classes_.tolist(), fitted.tolist(), strict=True)),
        token_weights=np.round(of_tokens / TOKEN_STEP).astype(int).tolist(),
    )
