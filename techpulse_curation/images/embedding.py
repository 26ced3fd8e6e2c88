"""Shows stored pictures to a model, a batch at a time."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from techpulse_curation.engine.isolation import StepFailure
from techpulse_curation.images.pictures import each_picture
from techpulse_curation.models.image_encoder import ImageEncoder
from techpulse_curation.store import Storage

NEIGHBOURS = 2
"""A takedown can move a picture into the next shard, and the model costs far more than a look at that one's cache."""


def embed_pictures(store: Storage, encoder: ImageEncoder, documents: pa.Table) -> NDArray[np.float32]:
    """A unit vector for each, or zeros if it cannot be decoded. Given no pictures, it makes one vector all the same."""
    from PIL import Image

    from techpulse_curation.images.decoding import still

    rows, found = [], []
    for start in range(0, len(documents), encoder.batch_size):
        # Twice the model's side, so that the shorter side of most pictures need not be enlarged again.
        stills = each_picture(store, documents.slice(start, encoder.batch_size), still, 2 * encoder.input_side)
        if decoded := {row: each for row, each in enumerate(stills, start) if not isinstance(each, StepFailure)}:
            rows += list(decoded)
            found.append(encoder.embed(list(decoded.values())))
    # Only a vector tells how wide the model is.
    width = (found[0] if found else encoder.embed([Image.new("RGB", (1, 1))])).shape[1]
    vectors = np.zeros((max(len(documents), 1), width), np.float32)
    if found:
        vectors[rows] = np.concatenate(found)
    return vectors
