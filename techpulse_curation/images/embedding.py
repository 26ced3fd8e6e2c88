"""Shows stored pictures to a model, a batch at a time."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from techpulse_curation.engine.isolation import StepFailure
from techpulse_curation.images.pictures import each_picture
from techpulse_curation.models.image_encoder import ImageEncoder
from techpulse_curation.store import Storage


def embed_pictures(store: Storage, encoder: ImageEncoder, documents: pa.Table) -> NDArray[np.float32]:
    """A unit vector for each, or zeros if it cannot be decoded. Given no pictures, it makes one vector all the same."""
    from PIL import Image

    if not len(documents):
        return encoder.embed([Image.new("RGB", (1, 1))])
    return np.concatenate(list(_by_batch(store, encoder, documents)))


def _by_batch(store: Storage, encoder: ImageEncoder, documents: pa.Table) -> Iterator[NDArray[np.float32]]:
    from PIL import Image

    from techpulse_curation.images.decoding import still

    for start in range(0, len(documents), encoder.batch_size):
        # Twice the model's side, so that the shorter side of most pictures need not be enlarged again.
        stills = list(each_picture(store, documents.slice(start, encoder.batch_size), still, 2 * encoder.input_side))
        failed = np.array([isinstance(each, StepFailure) for each in stills])
        shown = [Image.new("RGB", (1, 1)) if fails else each for each, fails in zip(stills, failed, strict=True)]
        yield encoder.embed(shown) * ~failed[:, None]
