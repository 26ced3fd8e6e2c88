"""The few pixels by which a picture's copies are found. Tombstones hold sketches of them, so they must not change."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

SIDE = 16


def thumbnail_of(grey: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Stretched over all levels before it is rounded, since a page of text is nearly one grey at this size."""
    small = (_weights(len(grey)) @ grey.astype(np.float32)).astype(np.float64) @ _weights(grey.shape[1]).T
    small /= np.outer(*(_weights(length).sum(axis=1) for length in grey.shape))
    return np.asarray((small - small.min()) * (255 / max(np.ptp(small), 1))).round().astype(np.uint8)


@lru_cache(maxsize=256)
def _weights(length: int) -> NDArray[np.float32]:
    """A triangle for each row of the thumbnail. They are whole numbers, so every machine gets the same sums."""
    step = length / SIDE
    distances = np.abs(np.arange(length) + 0.5 - step * (np.arange(SIDE)[:, None] + 0.5))
    triangles = (1 - distances / max(step, 1)).clip(min=0)
    return np.asarray(2**15 * triangles / triangles.sum(axis=1, keepdims=True)).round().astype(np.float32)


def turned(pixels: NDArray[np.uint8], turn: int) -> NDArray[np.uint8]:
    """Mirrored and rotated as for EXIF's orientation of this number, from 1 to 8."""
    pixels = pixels.T if turn > 4 else pixels
    return pixels[:: -1 if turn in (3, 4, 7, 8) else 1, :: -1 if turn in (2, 3, 6, 7) else 1]
