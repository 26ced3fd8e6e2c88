"""A topic from a description: a document is on it if that suits it better than any other subject does."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from techpulse_curation.store import Mask
from techpulse_curation.text.classified.predictions import Scores
from techpulse_curation.text.classified.settings import MIN_TOPIC_SCORE
from techpulse_curation.text.classified.space import space_of, unit
from techpulse_curation.text.embedding import EmbeddingModel


class _Scale(NamedTuple):
    """How cosines become a score. These were chosen on the topics of `benchmarks/topics.py`."""

    ally: float
    """A subject whose cosine with the description is above this lends the topic some of its direction."""
    pull: float
    rival: float
    """One whose cosine is below this competes with the topic."""
    rivalry: float
    boundary: float
    """The margin over the rivals that comes to the default `min_topic_score`."""
    leeway: float
    """A broad description suits none of its pages closely, so the boundary falls by this for each further subject."""


_BUILTIN = _Scale(ally=0.3, pull=0.8, rival=0.4, rivalry=0.8, boundary=-0.06, leeway=0.03)
_OTHER_MODELS = _Scale(ally=0.1, pull=3, rival=0.2, rivalry=0.5, boundary=-0.04, leeway=0.01)
_USUAL_BREADTH, _GREATEST_BREADTH = 10, 16
_SHARPNESS, _SLOPE = 20, 17
_LEAST_COSINE, _EXCLUDED_FROM = 0.05, 0.22

_FEW_EXAMPLES = 3
_AGREEMENT = 0.4
"""The cosine from which a description says all that its examples have in common."""


@dataclass(frozen=True)
class Topic:
    model: EmbeddingModel | None
    direction: Scores
    rivals: Mask
    boundary: float
    excluded: Scores
    apart: Scores
    """A row for each exclusion: its direction, and what sets that apart from the topic's."""

    @classmethod
    def described(
        cls, model: EmbeddingModel | None, description: str, examples: list[str], excludes: list[str]
    ) -> Self:
        space, scale = space_of(model), _OTHER_MODELS if model else _BUILTIN
        described = space.of_descriptions([description, *excludes])
        direction, excluded = described[0], described[1:]
        if examples:
            rivals = space.subjects[space.subjects @ direction < scale.rival]
            direction = _with_examples(direction, space.of_documents(examples), rivals)
        kinship = space.subjects @ direction
        boundary = scale.boundary - scale.leeway * (_breadth(kinship) - _USUAL_BREADTH)
        widened = unit(direction + scale.pull * (kinship - scale.ally).clip(min=0) @ space.subjects)
        apart = unit(excluded - np.outer(excluded @ direction, direction))
        return cls(model, widened, kinship < scale.rival, boundary, excluded, apart)

    def scores(self, placed: Scores) -> Scores:
        from scipy.special import expit, logit, logsumexp

        scale, rivals = _OTHER_MODELS if self.model else _BUILTIN, space_of(self.model).subjects[self.rivals]
        best_rival = logsumexp(_SHARPNESS * placed @ rivals.T, axis=1) / _SHARPNESS
        own = placed @ self.direction
        margins = [own - scale.rivalry * best_rival - self.boundary, own - _LEAST_COSINE]
        margins += [*(own - self.excluded @ placed.T), *(_EXCLUDED_FROM - self.apart @ placed.T)]
        return np.asarray(expit(_SLOPE * np.min(margins, axis=0) + logit(MIN_TOPIC_SCORE)))


def _breadth(kinship: Scores) -> float:
    """In effect, how many subjects the topic spans."""
    shares = kinship.clip(min=1e-6) ** 2
    return float(np.clip(shares.sum() ** 2 / (shares**2).sum(), _USUAL_BREADTH, _GREATEST_BREADTH))


def _with_examples(direction: Scores, examples: Scores, rivals: Scores) -> Scores:
    """Stories on security are also stories on computing, and must not widen the topic to that.

    So they add what no rival subject accounts for, and the rest only where the description misses it.
    """
    shared = unit(examples.sum(axis=0))
    distinctive = shared - np.linalg.solve(rivals @ rivals.T + 0.02 * np.eye(len(rivals)), rivals @ shared) @ rivals
    missed = 6 * max(0, 1 - float(shared @ direction) / _AGREEMENT) ** 2
    return unit(direction + len(examples) / (len(examples) + _FEW_EXAMPLES) * (distinctive + missed * shared))
