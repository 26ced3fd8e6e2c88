"""Lays one picture over another of which it may be a part, by the corners and spots that both have."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import cv2
import numpy as np
from cachetools import LRUCache, cached
from numpy.typing import NDArray
from PIL import Image, ImageOps
from xxhash import xxh3_128_digest

from techpulse_curation.images.decoding import resized_to_area

_SIDE = 640
_MOST_FEATURES = 1000
_FEWEST_MATCHES = 8
_LOWE_RATIO = 0.8
_MOST_SCALE = 8

cv2.setNumThreads(1)  # Every core has a worker already.


class Overlay(NamedTuple):
    """The part that two pictures have in common, at the resolution of the coarser."""

    one: Image.Image
    other: Image.Image
    shares: tuple[float, float]
    """How much of each picture that is, the smaller share first."""


def overlays(one: Image.Image, other: Image.Image) -> Iterator[Overlay]:
    """As they are and with one mirrored, as far as they fit."""
    for turned in (other, ImageOps.mirror(other)):
        if (matrix := _transform(turned, one)) is not None:
            scale = float(np.hypot(*matrix[:, 0]))
            if 1 / _MOST_SCALE < scale < _MOST_SCALE:
                inverse = cv2.invertAffineTransform(matrix)
                yield from _laid_over(one, turned, inverse) if scale < 1 else _laid_over(turned, one, matrix)


def _transform(source: Image.Image, target: Image.Image) -> Any:
    """The shift, turn and scale that take the one to the other, or None."""
    (points, features), (target_points, target_features) = _features(source), _features(target)
    if min(len(points), len(target_points)) < _FEWEST_MATCHES:
        return None
    nearest = cv2.BFMatcher().knnMatch(features, target_features, 2)
    pairs = [
        (best.queryIdx, best.trainIdx) for best, second in nearest if best.distance < _LOWE_RATIO * second.distance
    ]
    if len(pairs) < _FEWEST_MATCHES:
        return None
    here, there = np.transpose(pairs)
    tolerance = max(1.5, max(target.size) / _SIDE)
    matrix, fits = cv2.estimateAffinePartial2D(points[here], target_points[there], ransacReprojThreshold=tolerance)
    return matrix if matrix is not None and fits.sum() >= _FEWEST_MATCHES else None


@cached(LRUCache(256), key=lambda image: (image.size, xxh3_128_digest(image.tobytes())))
def _features(image: Image.Image) -> tuple[NDArray[np.float32], Any]:
    """Places count from the picture's corner, as Pillow's do, and not from its first pixel's centre."""
    small = resized_to_area(image.convert("L"), _SIDE**2)
    # A low bar for contrast, since a misty photo has little.
    sift = cv2.SIFT.create(_MOST_FEATURES, contrastThreshold=0.02, enable_precise_upscale=True)
    found, features = sift.detectAndCompute(np.asarray(small), None)
    points = np.array([each.pt for each in found]).reshape(-1, 2) + 0.5
    return (points * np.divide(image.size, small.size)).astype(np.float32), features


def _laid_over(base: Image.Image, finer: Image.Image, matrix: NDArray[np.float64]) -> Iterator[Overlay]:
    """`matrix` takes a place in `base` to the same in `finer`."""
    scale = float(np.hypot(*matrix[:, 0]))
    small = finer.resize((max(1, round(finer.width / scale)), max(1, round(finer.height / scale))))
    matrix = matrix * np.divide(small.size, finer.size)[:, None]
    matrix[:, 2] += matrix[:, :2].sum(axis=1) / 2 - 0.5  # OpenCV counts from the first pixel's centre.
    ones = np.ones(small.size[::-1], np.uint8)
    covered = cv2.warpAffine(ones, matrix, base.size, flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP)
    if area := cv2.countNonZero(covered):
        flags, laid = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP, np.array(base)
        warped = cv2.warpAffine(np.asarray(small), matrix, base.size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        cv2.copyTo(warped, covered, laid)
        left, top, width, height = cv2.boundingRect(covered)
        box = left, top, left + width, top + height
        less, more = sorted(area / (each.width * each.height) for each in (base, small))
        yield Overlay(base.crop(box), Image.fromarray(laid).crop(box), (less, more))
