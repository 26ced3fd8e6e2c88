"""All that is measured of a picture, from one reduced decoding."""

import base64
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from techpulse_curation.images.decoding import decode, resized_to_area
from techpulse_curation.images.kinds import GRAPHIC, PHOTO
from techpulse_curation.images.thumbnail import thumbnail_of

SIDE = 256
"""Every picture is measured with at most the area of such a square, so that a threshold means the same at any size."""

_TAIL = 0.005  # The share of pixels that may be more extreme than a picture's "brightest" or "sharpest".
_VISIBLE = 16  # Grey levels.
_LEAST_EDGE = 8
_SMOOTH, _CRISP = 4, 80
_MOSTLY = 0.92  # Even a very dark photo has more grain than this leaves.

# A logistic regression on photos and graphics, clean and degraded. `benchmarks/images/rules.py` measures it.
_GRAPHIC_BIAS = -3.4
_GRAPHIC_WEIGHTS = {"background": 2.2, "straight_edges": 15.9, "shading": -13.8, "crispness": 9.6}


def describe_file(content: bytes, max_pixels: int) -> dict[str, Any]:
    """The columns that `extracted` adds."""
    decoded = decode(content, SIDE, max_pixels, "L")
    file = {"width": decoded.width, "height": decoded.height, "format": decoded.format, "frames": decoded.frames}
    return file | describe(decoded.image)


def describe(image: Image.Image) -> dict[str, Any]:
    grey = resized_to_area(image if image.mode == "L" else image.convert("L"), SIDE**2)
    levels = np.array(grey.histogram())
    background = np.convolve(levels, [1, 1, 1], "same")
    pixels = np.asarray(grey)
    # Every other row is enough, since the rows above and below it are the rest.
    rows = (pixels if min(grey.size) > 2 else np.pad(pixels, 1, "edge")).astype(np.int16)
    middle, above, below = rows[1:-1:2], rows[:-2:2, 1:-1], rows[2::2, 1:-1]
    left, right = middle[:, :-2], middle[:, 2:]

    darkest, brightest = _quantile(levels, _TAIL), _quantile(levels, 1 - _TAIL)
    laplacian = np.abs(4 * middle[:, 1:-1] - left - right - above - below)
    bends = np.bincount(laplacian.ravel())
    sharpness = _quantile(bends, 1 - _TAIL) / max(brightest - darkest, _VISIBLE)
    traits = _edges(np.abs(right - left), np.abs(below - above))
    traits |= {"background": background.max() / levels.sum(), "crispness": min(sharpness, 1)}
    score = _GRAPHIC_BIAS + sum(_GRAPHIC_WEIGHTS[name] * value for name, value in traits.items())
    is_graphic = score > 0 or _is_drawn(bends)
    # A graphic has no grain, so fainter marks count.
    is_ink = np.abs(np.arange(256) - background.argmax()) > (_LEAST_EDGE if is_graphic else _VISIBLE)
    return {
        "kind": GRAPHIC if is_graphic else PHOTO,
        "thumbnail": base64.b64encode(thumbnail_of(pixels).tobytes()).decode(),
        "measurements": {
            "ink": round(float(levels[is_ink].sum() / levels.sum()), 5),
            "sharpness": round(sharpness, 4),
            "highlights": round(brightest / 255, 3),
            "shadows": round(_quantile(levels, 0.05) / 255, 3),
        },
    }


def _is_drawn(bends: NDArray[np.int64]) -> bool:
    """Whether it is nearly all flat, or smooth but for a few crisp marks, as a slide with words on a gradient is."""
    has_crisp_marks = _quantile(bends, 0.9995) >= _CRISP
    return bool(bends[0] > _MOSTLY * bends.sum() or (has_crisp_marks and _quantile(bends, _MOSTLY) <= _SMOOTH))


def _edges(across: NDArray[np.int16], down: NDArray[np.int16]) -> dict[str, float]:
    """A graphic's edges run along the axes, and between them it is flat where a photo is shaded."""
    steeper = np.maximum(across, down)
    counts = np.bincount(steeper.ravel())
    soft = _quantile(counts, 1 - _TAIL) // 4
    is_edge = steeper > max(soft, _LEAST_EDGE)
    is_straight = is_edge & (10 * np.minimum(across, down) <= steeper)
    return {
        "straight_edges": int(np.count_nonzero(is_straight)) / max(int(np.count_nonzero(is_edge)), 1),
        "shading": counts[1 : max(soft, 3) + 1].sum() / max(counts[1:].sum(), 1),
    }


def _quantile(counts: NDArray[np.int64], share: float) -> int:
    total = counts.cumsum()
    return int(total.searchsorted(share * total[-1]))
