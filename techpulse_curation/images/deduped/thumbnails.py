"""Finds the pictures that may be copies of one another, by their thumbnails and however they are turned."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from techpulse_curation.images.thumbnail import SIDE, turned
from techpulse_curation.models.vectors import unit

LEAST_CORRELATION = 0.92

_FREQUENCIES = 8
DIMENSIONS = _FREQUENCIES**2 - 1

Thumbnails = NDArray[np.uint8]
"""Of the shape (pictures, SIDE, SIDE)."""


def descriptors(thumbnails: Thumbnails) -> NDArray[np.float32]:
    """Unit vectors that mirroring and quarter turns leave as they are.

    Mirroring changes only the signs of a picture's cosine coefficients, and a quarter turn also swaps them in pairs.
    """
    waves, weights = _basis()
    strengths = np.abs(waves @ thumbnails.astype(np.float64) @ waves.T) * weights
    swapped = strengths.transpose(0, 2, 1)
    is_upper = np.triu(np.ones(weights.shape, bool))
    pairs = np.where(is_upper, np.maximum(strengths, swapped), np.minimum(strengths, swapped))
    vectors = pairs.reshape(len(thumbnails), _FREQUENCIES**2)[:, 1:]  # The first is the mean brightness.
    return unit((vectors - vectors.mean(axis=1, keepdims=True)).astype(np.float32))


def correlations(thumbnail: NDArray[np.uint8], others: Thumbnails) -> NDArray[np.float64]:
    """A row for each of the others, with its correlation to this one in each of the eight turns."""
    own = np.stack([turned(thumbnail, turn) for turn in range(1, 9)])
    return np.round(_standardized(others) @ _standardized(own).T, 6)


def _standardized(thumbnails: Thumbnails) -> NDArray[np.float64]:
    rows = thumbnails.reshape(len(thumbnails), SIDE**2).astype(np.float64)
    rows -= rows.mean(axis=1, keepdims=True)
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1e-9))


@cache
def _basis() -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The weights make up for the fact that any picture has more of the low frequencies."""
    frequencies = np.arange(_FREQUENCIES)
    waves = np.cos(np.pi * np.outer(frequencies, np.arange(SIDE) + 0.5) / SIDE)
    waves[0] /= np.sqrt(2)
    return waves, np.hypot(*np.meshgrid(frequencies, frequencies))
