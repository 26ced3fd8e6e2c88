"""The rules on a picture's size, shape and quality. They only read what `extracted` has measured."""

from typing import Annotated

import numpy as np
import pyarrow.compute as pc
from pydantic import Field, NonNegativeFloat, NonNegativeInt

from techpulse_curation.core import Batch, Measure, Reason, Section, Share, terms
from techpulse_curation.images.kinds import PHOTO
from techpulse_curation.images.schema import FILTERED

Ratio = Annotated[float, Field(ge=1)]

_TRACKING_PIXEL_SIDE = 3
_STRIP_SIDE, _STRIP_RATIO = 100, 7
# The Interactive Advertising Bureau's formats, but for its rectangles, whose sizes ordinary pictures have too.
_ADVERTS = ((468, 60), (728, 90), (970, 90), (970, 250), (320, 50), (320, 100), (120, 600), (160, 600), (300, 1050))


class QualitySettings(Section):
    min_long_side: NonNegativeInt | None = 150
    """The fewest pixels along the longer side. What has fewer is an icon."""
    min_short_side: NonNegativeInt | None = 48
    """The fewest pixels along the shorter side. It is low, since a screenshot of two lines is worth having."""
    max_aspect_ratio: Ratio | None = 20
    """How many times as long as the shorter side the longer may be."""
    max_banner: Share | None = 0
    """0 drops banners, and null keeps them."""
    max_tracking_pixel: Share | None = 0
    """0 names tracking pixels as such. With null, the rules on size still drop them."""
    min_ink: Share | None = 0.0005
    """The least `ink`."""
    min_photo_short_side: NonNegativeInt | None = 100
    """The fewest pixels along a photo's shorter side."""
    max_photo_aspect_ratio: Ratio | None = 5
    """As `max_aspect_ratio`, for photos."""
    min_sharpness: NonNegativeFloat | None = 0.12
    """The least `sharpness` of a photo."""
    min_highlights: Share | None = 0.22
    """How bright the brightest parts of a photo must be."""
    max_shadows: Share | None = 0.8
    """How bright the darkest parts of a photo may be."""


class SizeAndQuality(Measure[QualitySettings]):
    """Drops icons, banners and blank pictures, and photos that are blurred or badly exposed."""

    revision = 1
    schema = FILTERED
    signals = terms(
        long_side="The pixels along its longer side.",
        short_side="The pixels along its shorter side.",
        aspect_ratio="The longer side divided by the shorter.",
        banner="1 if it has the size of an advert, or is a strip under 100 pixels thick, and else 0.",
        tracking_pixel="1 if neither side has over 3 pixels, and else 0.",
        ink="The share of its pixels that differ visibly from its commonest grey.",
        photo_short_side="A photo's `short_side`. Like all the signals that follow, it is null for a graphic.",
        photo_aspect_ratio="A photo's `aspect_ratio`.",
        sharpness="How crisp a photo's sharpest parts are, for its contrast. Most photos have 0.3 to 0.8.",
        highlights="The brightness of a photo's brightest parts, from 0 to 1.",
        shadows="The brightness of a photo's darkest twentieth, from 0 to 1.",
    )
    reasons = terms(
        tracking_pixel=Reason("It is a tracking pixel or a spacer.", "max_tracking_pixel"),
        icon=Reason("It is no larger than an icon.", "min_long_side"),
        too_small=Reason("Its shorter side is too short.", "min_short_side", "min_photo_short_side"),
        odd_shape=Reason("It is too long for its breadth.", "max_aspect_ratio", "max_photo_aspect_ratio"),
        banner=Reason("It has the shape of a banner or an advert.", "max_banner"),
        blank=Reason("It shows next to nothing.", "min_ink"),
        blurred=Reason("It is a photo of which no part is sharp.", "min_sharpness"),
        underexposed=Reason("It is a photo that is dark all over.", "min_highlights"),
        overexposed=Reason("It is a photo that is washed out all over.", "max_shadows"),
    )

    def apply(self, batch: Batch) -> Batch:
        documents = batch.documents
        sizes = np.column_stack([documents["width"], documents["height"]]).astype(np.int64)
        short, long = np.sort(sizes).T
        ratio, measured = (long / short).round(3), documents["measurements"].combine_chunks()
        adverts = np.concatenate([_ADVERTS, np.multiply(_ADVERTS, 2)])  # Also as they are served to dense screens.
        is_advert = (sizes[:, None] == adverts).all(axis=2).any(axis=1)
        signals = {
            "long_side": long,
            "short_side": short,
            "aspect_ratio": ratio,
            "banner": (is_advert | ((short < _STRIP_SIDE) & (ratio >= _STRIP_RATIO))).astype(np.int64),
            "tracking_pixel": (long <= _TRACKING_PIXEL_SIDE).astype(np.int64),
            "ink": measured.field("ink"),
        }
        of_photos = {"photo_short_side": short, "photo_aspect_ratio": ratio}
        of_photos |= {name: measured.field(name) for name in ("sharpness", "highlights", "shadows")}
        is_photo = pc.equal(documents["kind"].combine_chunks(), PHOTO)
        return batch.adding(
            signals=signals | {name: pc.if_else(is_photo, values, None) for name, values in of_photos.items()}
        )
