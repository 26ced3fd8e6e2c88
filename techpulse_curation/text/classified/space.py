"""Embeddings, placed so that their cosines compare subjects.

Nothing here depends on a crawl, which is why a topic means the same in every one.
"""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import yaml
from numpy.typing import NDArray

from techpulse_curation.models import embeddings
from techpulse_curation.models.shipped import revision_of
from techpulse_curation.text.classified.labels import DOMAINS
from techpulse_curation.text.classified.predictions import Scores
from techpulse_curation.text.embedding import EmbeddingModel

SUBJECTS = Path(__file__).with_name("subjects.yaml")
REFERENCE = Path(__file__).parent / "weights" / "reference.npz"

# A description is moved towards the pages that it resembles, in so far as there are any.
_RESEMBLES, _PULL, _ENOUGH = 0.2, 2, 2
_DOMAIN_SHARPNESS = 15


def revision() -> str:
    return revision_of(SUBJECTS, REFERENCE)


def unit(vectors: NDArray[Any]) -> Scores:
    vectors = vectors.astype(float)
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-9))


@dataclass(frozen=True)
class Space:
    model: EmbeddingModel | None
    centre: Scores
    whitening: Scores | None
    """Damps the directions in which all pages differ most, which tell more of style than of subject."""
    pages: Scores
    """Typical pages of the web, for the built-in embeddings."""
    subjects: Scores

    def place(self, embedded: NDArray[Any]) -> Scores:
        """A text without tokens stays at zero."""
        return self._whitened((unit(embedded) - self.centre) * embedded.any(axis=1, keepdims=True))

    def of_documents(self, texts: list[str]) -> Scores:
        return self.place(_embed(self.model, texts))

    def of_descriptions(self, texts: list[str]) -> Scores:
        """A description lacks the small words that all pages share, and the many that its own pages would use."""
        if self.model:
            return self.of_documents(texts)
        embedded, common = unit(_embed(None, texts)), unit(self.centre)
        placed = self._whitened(embedded - np.outer(embedded @ common, common))
        weights = (placed @ self.pages.T - _RESEMBLES).clip(min=0)
        return unit(placed + _PULL * weights @ self.pages / (weights.sum(axis=1, keepdims=True) + _ENOUGH))

    def among_subjects(self, placed: Scores, sharpness: float) -> Scores:
        """Each document's shares of the subjects, which add up to 1."""
        odds = np.exp(sharpness * placed @ self.subjects.T)
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def domains(self, placed: Scores) -> Scores:
        membership = np.array([domain for domain, _ in _subjects()])[:, None] == np.array(DOMAINS)
        return np.asarray(self.among_subjects(placed, _DOMAIN_SHARPNESS) @ membership)

    def _whitened(self, centred: Scores) -> Scores:
        return unit(centred if self.whitening is None else centred @ self.whitening)


@cache
def space_of(model: EmbeddingModel | None) -> Space:
    """Of the built-in embeddings, or of a model's, which has only the subjects to go by."""
    descriptions = [description for _, description in _subjects()]
    if model:
        subjects = unit(_embed(model, descriptions))
        return Space(model, centre := subjects.mean(axis=0), None, subjects[:0], unit(subjects - centre))
    stored = reference()
    space = Space(None, stored["centre"], stored["whitening"], unit(stored["pages"]), np.empty(0))
    return replace(space, subjects=space.of_descriptions(descriptions))


@cache
def reference() -> dict[str, Scores]:
    with np.load(REFERENCE) as stored:
        return {name: values.astype(float) for name, values in stored.items()}


def _embed(model: EmbeddingModel | None, texts: list[str]) -> NDArray[np.float32]:
    return (model.embed if model else embeddings.embed)(pa.array(texts, pa.large_string()))


@cache
def _subjects() -> list[tuple[str, str]]:
    return [(domain, each) for domain, listed in yaml.safe_load(SUBJECTS.read_bytes()).items() for each in listed]
