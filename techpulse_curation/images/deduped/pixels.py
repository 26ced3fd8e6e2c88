"""Says whether two pictures that lie over one another show the same.

Resizing and compression leave a little noise along every edge. Another number, word or bar is a difference in one
place, which stands out from that noise however small it is. A hash or an embedding averages it away.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from techpulse_curation.images.decoding import size_within

PHOTO_SIDE, GRAPHIC_SIDE = 800, 2048
"""Details are compared at the smaller picture's size, with at most the area of such a square."""
_COARSE_SIDE = 96

# In levels of 255.
_EDGE = 8
_COARSE_LIMITS_OF_GRAPHICS, _COARSE_LIMITS_OF_PHOTOS = np.array([12, 24, 24]), np.array([20, 24, 24])
_MOST_IN_A_GRAPHIC = 44

Pixels = NDArray[np.float32]


def same_graphic(one: Image.Image, other: Image.Image) -> bool:
    size = common_size(one, other, GRAPHIC_SIDE)
    # Many programs resize a picture that has a palette by leaving out rows, which is noisier than a changed word.
    for resampling in [Image.Resampling.BICUBIC, *[Image.Resampling.NEAREST] * (one.size != other.size)]:
        first, second = (each.resize(size, resampling) for each in (one, other))
        if (np.abs(_coarse(first, size) - _coarse(second, size)) <= _COARSE_LIMITS_OF_GRAPHICS).all():
            pixels = grey(first)
            found = _Details.of(pixels, np.abs(pixels - grey(second)))
            # Where every word differs, no difference stands out, but they are as strong as the words themselves.
            is_faint = found.largest <= _MOST_IN_A_GRAPHIC and found.noise <= 1.5 + found.contrast / 4
            if is_faint and found.largest <= 3.6 * (found.noise + 1.5):
                return True
    return False


def same_photo(one: Image.Image, other: Image.Image) -> bool:
    """Brightness, contrast and focus may differ, and one may be in black and white."""
    size = common_size(one, other, PHOTO_SIDE)
    first, second = (_coarse(each, size) for each in (one, other))
    is_grey = any(np.abs(each[..., 1:] - 128).max() <= _EDGE / 2 for each in (first, second))
    difference = np.abs(first - second) * (not is_grey)
    difference[..., 0] = tone_free_difference(first[..., 0], second[..., 0])
    if (difference > _COARSE_LIMITS_OF_PHOTOS).any():
        return False
    # What looks like a photo may be a desktop with a wallpaper, where a few words make all the difference.
    first, second = (grey(each.convert("L").resize(size, Image.Resampling.BICUBIC)) for each in (one, other))
    found = _Details.of(first, tone_free_difference(first, second))
    return found.largest <= 5 * (found.noise + 3)


def common_size(one: Image.Image, other: Image.Image, side: int) -> tuple[int, int]:
    return size_within((min(one.width, other.width), min(one.height, other.height)), side**2)


def grey(image: Image.Image) -> Pixels:
    """Blurred by a pixel, which hides most of what tells one way of resizing from another."""
    return np.asarray(image.convert("L").filter(ImageFilter.GaussianBlur(1)), np.float32)


def tone_free_difference(one: Pixels, other: Pixels) -> Pixels:
    """What is left once the paler has been given the other's tones. The other way round, anything could be faded."""
    step = one.size // 2000 + 1
    samples = one.ravel()[::step], other.ravel()[::step]
    if samples[0].std() > samples[1].std():
        one, other, samples = other, one, samples[::-1]
    curve = np.linalg.lstsq(np.vander(samples[0] / 255, 4).astype(np.float64), samples[1])[0]
    tones = np.polyval(curve, np.arange(256).clip(samples[0].min() - _EDGE, samples[0].max() + _EDGE) / 255)
    return np.minimum(np.abs(tones.astype(np.float32)[one.astype(np.uint8)] - other), np.abs(one - other))


class _Details(NamedTuple):
    largest: float
    """Of all differences."""
    noise: float
    """The difference that few edges exceed."""
    contrast: float
    """The contrast that few edges exceed."""

    @classmethod
    def of(cls, pixels: Pixels, difference: Pixels) -> Self:
        across, down = pixels[1:-1, 2:] - pixels[1:-1, :-2], pixels[2:, 1:-1] - pixels[:-2, 1:-1]
        contrast = np.maximum(np.abs(across), np.abs(down))
        if not (is_edge := contrast > _EDGE).any():
            return cls(float(difference.max()), 0, 0)
        noise, usual = (float(np.quantile(each[is_edge], 0.95)) for each in (difference[1:-1, 1:-1], contrast))
        return cls(float(difference.max()), noise, usual)


def _coarse(image: Image.Image, common: tuple[int, int]) -> Pixels:
    """Luma and chroma. JPEG keeps no fine detail of colour."""
    size = size_within(common, min(_COARSE_SIDE**2, common[0] * common[1] // 16))
    small = image.resize(size, Image.Resampling.BILINEAR).filter(ImageFilter.GaussianBlur(1))
    return np.asarray(small.convert("YCbCr"), np.float32)
