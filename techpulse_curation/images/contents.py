"""What a takedown knows a picture by. Stored tombstones cannot be made again, so none of this may change."""

import base64
import hashlib
from collections.abc import Iterator
from functools import cache

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from techpulse_curation.images.kinds import PHOTO
from techpulse_curation.images.thumbnail import SIDE, turned
from techpulse_curation.store.tombstones import Sketch

_BITS = 512
# Each bit joins this many random projections, so that sketches agree only if the cosine is about 0.99 or more.
_PROJECTIONS = 3


def fingerprints(documents: pa.Table) -> Iterator[list[str]]:
    """Its file's hash, and for a decoded photo a sketch in each of its turns.

    A graphic has none. Its pixels are gone by then, and nothing less tells it from another in the same style.
    """
    for row in documents.select({"payload", "kind", "thumbnail"}.intersection(documents.column_names)).to_pylist():
        known = [row["payload"]["sha256"]] if row["payload"] else []
        yield known + (_sketches(row["thumbnail"]) if row.get("thumbnail") and row["kind"] == PHOTO else [])


def _sketches(thumbnail: str) -> list[str]:
    pixels = np.frombuffer(base64.b64decode(thumbnail), np.uint8).reshape(SIDE, SIDE)
    turns = np.stack([turned(pixels, turn) for turn in range(1, 9)]).astype(np.float32)
    slopes = np.hstack([np.diff(turns, axis=axis).reshape(len(turns), -1) for axis in (1, 2)])
    signs = (slopes @ _directions() > 0).reshape(len(turns), _PROJECTIONS, _BITS)  # Whole numbers, so exact.
    return [Sketch(np.packbits(each).tobytes().hex()) for each in np.logical_xor.reduce(signs, axis=1) if each.any()]


@cache
def _directions() -> NDArray[np.float32]:
    shape = 2 * SIDE * (SIDE - 1), _PROJECTIONS * _BITS
    noise = np.frombuffer(hashlib.shake_128(b"picture").digest(shape[0] * shape[1] // 8), np.uint8)
    return np.unpackbits(noise).reshape(shape).astype(np.float32) * np.float32(2) - np.float32(1)
