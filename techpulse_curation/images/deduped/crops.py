"""Says whether two pictures are the same but for a crop, or for something that was put on top."""

from functools import reduce

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops

from techpulse_curation.images.decoding import resized_to_area
from techpulse_curation.images.deduped.alignment import Overlay, overlays
from techpulse_curation.images.deduped.pixels import PHOTO_SIDE, grey, same_graphic, tone_free_difference

_LEAST_SHARED = 0.5
_MOST_COVERED = 0.3
_WHOLE = 0.97
_VISIBLE = 24  # Levels of 255.
_LETTERING, _LETTERING_SHARE = 60, 0.25
_MARGIN = 3  # Pixels, which resampling has smeared.


def shared_part(one: Image.Image, other: Image.Image, are_photos: bool) -> float | None:
    """How much of the picture that shows more is in the other too, or None if they are different pictures."""
    for overlay in overlays(one, other):
        if overlay.shares[0] >= _LEAST_SHARED and min(overlay.one.size) > 8 * _MARGIN:
            uncovered = _of_photos(overlay) if are_photos else _of_graphics(overlay)
            if uncovered >= 1 - _MOST_COVERED:
                return round(min(overlay.shares[0], 1) * uncovered, 4)
    return None


def _of_photos(overlay: Overlay) -> float:
    """Anything may be laid over a photo, but two slides with one backdrop and different words are different."""
    one, other = (grey(resized_to_area(each, PHOTO_SIDE**2)) for each in overlay[:2])
    differs = tone_free_difference(one, other) > _VISIBLE
    is_lettered = (np.hypot(*np.gradient(each))[differs] > _LETTERING / 2 for each in (one, other))
    if differs.any() and all(each.mean() > _LETTERING_SHARE for each in is_lettered):
        return 0
    return 1 - float(differs.mean())


def _of_graphics(overlay: Overlay) -> float:
    """One must hold the other, since two views of a scrolled page are different, and only a band may be covered."""
    if overlay.shares[1] < _WHOLE:
        return 0
    differs = reduce(np.maximum, map(np.asarray, ImageChops.difference(overlay.one, overlay.other).split())) > _VISIBLE
    (left, right), (top, bottom) = _between_bands(differs.mean(axis=0)), _between_bands(differs.mean(axis=1))
    box = left + _MARGIN, top + _MARGIN, right - _MARGIN, bottom - _MARGIN
    is_same = same_graphic(overlay.one.crop(box), overlay.other.crop(box))
    return is_same * (right - left) * (bottom - top) / differs.size


def _between_bands(differing: NDArray[np.float64]) -> tuple[int, int]:
    """Given how much of each row differs. A banner differs nearly all the way across, and another title does not."""

    def band(rows: NDArray[np.float64]) -> int:
        rows = rows[: int(_MOST_COVERED * len(rows))]
        is_end = (rows > 0.8) & (rows.cumsum() > 0.5 * np.arange(1, len(rows) + 1))
        return int(np.flatnonzero(is_end)[-1]) + 1 if is_end.any() else 0

    return band(differing), len(differing) - band(differing[::-1])
