"""The few pixels by which a picture's copies are found."""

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
