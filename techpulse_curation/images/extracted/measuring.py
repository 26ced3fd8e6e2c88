"""All that is measured of a picture, from one reduced decoding."""

import base64
from typing import Any

import numpy as np
from PIL import Image

from techpulse_curation.images.decoding import decode

SIDE = 192
THUMBNAIL_SIDE = 16


def describe_file(content: bytes, max_pixels: int) -> dict[str, Any]:
    decoded = decode(content, SIDE, max_pixels)
    grey = decoded.image.convert("L")
    small = grey.resize((THUMBNAIL_SIDE,) * 2, Image.Resampling.BILINEAR)
    return {
        "width": decoded.width,
        "height": decoded.height,
        "format": decoded.format,
        "frames": decoded.frames,
        "kind": "photo" if np.bincount(np.asarray(grey).ravel()).max() < 0.3 * grey.width * grey.height else "graphic",
        "thumbnail": base64.b64encode(small.tobytes()).decode(),
    }
