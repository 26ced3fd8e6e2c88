"""Labels adjust a model: a logistic regression learns what to add to its log odds, and by default adds nothing."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, logit
from threadpoolctl import threadpool_limits

from techpulse_curation.core import Batch
from techpulse_curation.text.classified.columns import scores_of, vectors_of
from techpulse_curation.text.classified.predictions import DECIMALS, GRADE_BOUNDS, Scores
from techpulse_curation.text.classified.space import Space, reference, unit
from techpulse_curation.text.classified.teaching.reading import Matter

TARGETS = {"no": 0.0, "yes": 1.0, "Low": 0.0, "Medium": 0.75, "High": 1.0}
"""The odds for quality are those of not being Low, and on that scale a score of 0.5 is 0.75."""
ENOUGH_TO_REFINE = 50
FOLDS = 5

# How large a weight is expected to be, by the kind of feature.
_EMBEDDING, _SUBJECTS, _FORM, _BIAS = 2, 2.5, 0.25, 0.4
_SUBJECT_SHARPNESS = 10
_REFINING = 0.5
_SLOPE = 0.7
_SUREST = 0.998
_SHIFTS = {"topic": 0, "quality": logit(GRADE_BOUNDS[0])}


class Lessons(NamedTuple):
    """A row for each label."""

    features: Scores
    log_odds: Scores
    """What the model gives without any labels."""
    targets: Scores

    def among(self, chosen: NDArray[np.bool_]) -> "Lessons":
        return Lessons(*(each[chosen] for each in self))


def features_of(batch: Batch, matter: Matter, space: Space) -> Scores:
    placed = space.place(vectors_of(batch, "embedding"))
    subjects = unit(space.among_subjects(placed, _SUBJECT_SHARPNESS))
    parts = [placed * _EMBEDDING, subjects * _SUBJECTS, np.full(len(batch), _BIAS)]
    if matter == "quality":
        form, usual = vectors_of(batch, "form"), reference()
        standard = ((form - usual["form_mean"]) / usual["form_deviation"]).clip(-3, 3)
        parts.append(standard * _FORM * form.any(axis=1, keepdims=True))  # Only English has statistics of form.
    return np.column_stack(parts)


def log_odds_of(batch: Batch, matter: Matter) -> Scores:
    """A document that no model has scored begins in the middle."""
    scores = np.nan_to_num(scores_of(batch, f"{matter}_score"), nan=0.5)
    return as_log_odds(scores.clip(1 - _SUREST, _SUREST)) - _SHIFTS[matter]


def as_log_odds(scores: Scores) -> Scores:
    return np.asarray(logit(scores.clip(10**-DECIMALS, 1 - 10**-DECIMALS)))


def score_of(log_odds: Scores, matter: Matter) -> Scores:
    return np.asarray(expit(log_odds + _SHIFTS[matter]))


def learn(lessons: Lessons, *, is_fitted: bool) -> Scores | None:
    """The weights, or None if the model is better left alone.

    A model that `is_fitted` has seen thousands of labels, and a few more would move it by chance, most of all if
    they are its own mistakes. So they move it freely only if they clearly mean something else than it does.
    """
    features, log_odds, targets = lessons
    if len(set(targets)) < 2:
        return None
    weights = _fit(lessons)
    mistakes = np.sum((log_odds > 0) != (targets > 0.5))
    if not is_fitted or _evidence(lessons, weights) > mistakes + 1:
        return weights
    if len(targets) < ENOUGH_TO_REFINE:
        return None
    # The last weight, which is thrown away, takes up what comes of labelling mistakes more often than the rest.
    return _fit(lessons._replace(features=np.column_stack([features * _REFINING, log_odds * _SLOPE])))[:-1] * _REFINING


def held_out(lessons: Lessons, *, is_fitted: bool) -> Scores:
    """Each label's log odds, as adjusted by the labels of the other folds."""
    folds = np.argsort(np.argsort(lessons.targets, kind="stable")) % FOLDS
    log_odds = lessons.log_odds.copy()
    for fold in (folds == number for number in range(FOLDS)):
        if (weights := learn(lessons.among(~fold), is_fitted=is_fitted)) is not None:
            log_odds[fold] += lessons.features[fold] @ weights
    return log_odds


def _fit(lessons: Lessons) -> Scores:
    def loss_and_gradient(weights: Scores) -> tuple[float, Scores]:
        errors = expit(lessons.log_odds + lessons.features @ weights) - lessons.targets
        return _loss(lessons, weights), lessons.features.T @ errors + weights

    start, curvature = np.zeros(lessons.features.shape[1]), lambda weights: _curvature(lessons, weights)
    with threadpool_limits(1):  # Other counts of threads would add up in other orders.
        return np.asarray(minimize(loss_and_gradient, start, jac=True, hess=curvature, method="trust-exact").x)


def _loss(lessons: Lessons, weights: Scores) -> float:
    log_odds = lessons.log_odds + lessons.features @ weights
    return float(np.logaddexp(0, log_odds).sum() - log_odds @ lessons.targets + weights @ weights / 2)


def _curvature(lessons: Lessons, weights: Scores) -> Scores:
    chances = expit(lessons.log_odds + lessons.features @ weights)
    scaled = lessons.features * np.sqrt(chances * (1 - chances))[:, None]
    return np.asarray(scaled.T @ scaled + np.eye(len(weights)))


def _evidence(lessons: Lessons, weights: Scores) -> float:
    """The log of how much likelier the labels are with an adjustment than without, by Laplace's approximation."""
    gain = _loss(lessons, np.zeros_like(weights)) - _loss(lessons, weights)
    return float(gain - np.linalg.slogdet(_curvature(lessons, weights))[1] / 2)
