"""The few pixels by which a picture's copies are found. Tombstones hold sketches of them, so they must not change."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from PIL.Image import Image

SIDE = 16


def thumbnail_of(grey: "Image") -> NDArray[np.uint8]:
    """Stretched over all levels before it is rounded, since a page of text is nearly one grey at this size."""
    from PIL.Image import Resampling

    small = np.asarray(grey.convert("F").resize((SIDE, SIDE), Resampling.BILINEAR))
    return np.asarray((small - small.min()) * (255 / max(np.ptp(small), 1))).round().astype(np.uint8)


def turned(pixels: NDArray[np.uint8], turn: int) -> NDArray[np.uint8]:
    """Mirrored and rotated as for EXIF's orientation of this number, from 1 to 8."""
    pixels = pixels.T if turn > 4 else pixels
    return pixels[:: -1 if turn in (3, 4, 7, 8) else 1, :: -1 if turn in (2, 3, 6, 7) else 1]
