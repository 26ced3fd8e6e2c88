"""How well fitted heads do on examples that they have not seen."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import f1_score, roc_auc_score

from techpulse_curation.text.classified.labels import GRADES, TECHNOLOGY
from techpulse_curation.text.classified.predictions import Predictions
from techpulse_curation.text.classified.settings import ClassifiedSettings


def held_out_scores(labels: Mapping[str, NDArray[np.str_]], predictions: Predictions) -> dict[str, dict[str, Any]]:
    """For each head, its examples by label and its scores. An empty label is none."""
    report = {}
    for head, truth in labels.items():
        known = truth != ""
        scores = {name: round(float(score), 3) for name, score in _scores(head, truth, known, predictions).items()}
        report[head] = {"examples": dict(Counter(truth[known].tolist()).most_common()), **scores}
    return report


def on_topic(predictions: Predictions) -> NDArray[np.bool_]:
    """By the default recipe."""
    return predictions.topic_score(TECHNOLOGY) >= ClassifiedSettings().min_topic_score


def _scores(head: str, truth: NDArray[np.str_], known: NDArray[np.bool_], predictions: Predictions) -> dict[str, float]:
    truth = truth[known]
    if head == "spam":
        return {"auc": roc_auc_score(truth == "yes", predictions.evidence["spam_score"][known])}
    if head == "quality":
        values = np.array([GRADES[grade] for grade in truth])
        scores = {"auc": roc_auc_score(values > values.min(), predictions.quality_score[known])}
        # The grades between are no mistake where the examples know only good and bad.
        return scores | ({"accuracy": np.mean(predictions.quality[known] == truth)} if len(set(truth)) > 2 else {})
    scores = {"accuracy": np.mean(predictions.domain[known] == truth)}
    if (technology := np.isin(truth, TECHNOLOGY)).any():
        scores["technology_f1"] = f1_score(technology, on_topic(predictions)[known])
    return scores
