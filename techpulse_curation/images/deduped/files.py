"""Compares two files. This is the child process's part."""

from functools import lru_cache

import numpy as np
from PIL import Image

from techpulse_curation.images.decoding import decode, upright
from techpulse_curation.images.deduped.pixels import GRAPHIC_SIDE, PHOTO_SIDE, same_graphic, same_photo
from techpulse_curation.images.deduped.thumbnails import LEAST_CORRELATION, Thumbnails, correlations
from techpulse_curation.images.thumbnail import thumbnail_of

# The thumbnail of a nearly symmetric picture cannot tell which way it is turned.
_NEARLY_AS_GOOD = 0.01


def similarity(original: bytes, copy: bytes, are_photos: bool, aligns: bool) -> float | None:
    """None unless they show the same. If it `aligns` them, either may also be cropped or bear a banner."""
    side, same = (PHOTO_SIDE, same_photo) if are_photos else (GRAPHIC_SIDE, same_graphic)
    (one, thumbnail), (other, others_thumbnail) = _decoded(original, side), _decoded(copy, side)
    (by_turn,) = correlations(others_thumbnail, thumbnail[None])
    for turn in np.argsort(-by_turn, kind="stable").tolist():
        is_likely = by_turn[turn] >= max(LEAST_CORRELATION, by_turn.max() - _NEARLY_AS_GOOD)
        if is_likely and same(one, upright(other, turn + 1)):
            return round(float(by_turn[turn]), 4)
    if not aligns:
        return None
    from techpulse_curation.images.deduped.crops import shared_part

    return shared_part(one, other, are_photos)


@lru_cache(maxsize=4)
def _decoded(content: bytes, side: int) -> tuple[Image.Image, Thumbnails]:
    image = decode(content, side).image
    return image, thumbnail_of(np.asarray(image.convert("L")))
