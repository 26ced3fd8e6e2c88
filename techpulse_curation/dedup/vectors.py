"""The layer of embeddings: a row of float32 for each document."""

from typing import ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from techpulse_curation.dedup.index import DuplicateIndex
from techpulse_curation.dedup.parts import Nodes
from techpulse_curation.models.embeddings import DIMENSIONS, embed, revision
from techpulse_curation.store import Mask

Vectors = NDArray[np.float32]

_ROW_BYTES = 4 * DIMENSIONS
_GRID_STEPS = 2048


class VectorLayer:
    suffix: ClassVar[str] = f"vectors-3-{revision()}.bin"

    def build(self, documents: pa.Table) -> bytes:
        # To this model all texts in another language look alike. Their vectors are zero, which matches nothing.
        return embed(pc.if_else(pc.equal(documents["language"], "en"), documents["text"], None)).astype("<f4").tobytes()

    def select(self, content: bytes, keep: Mask) -> bytes:
        return parse_vectors(content)[keep].tobytes()


def parse_vectors(content: bytes) -> Vectors:
    return np.frombuffer(content, "<f4").reshape(-1, DIMENSIONS)


def read_vectors(index: DuplicateIndex, nodes: Nodes) -> Vectors:
    vectors = np.empty((len(nodes), DIMENSIONS), dtype=np.float32)
    for part, rows, places in index.locate(nodes):
        pieces = part.read_ranges(VectorLayer.suffix, rows * _ROW_BYTES, (rows + 1) * _ROW_BYTES)
        vectors[places] = parse_vectors(b"".join(pieces))
    return vectors


def cosines(vectors: Vectors, other: Vectors) -> NDArray[np.float64]:
    """Of each row with one other vector, to the six places that float32 can vouch for."""
    return np.multiply(vectors, other, dtype=np.float64).sum(axis=1).round(6)


def on_grid(vectors: Vectors) -> Vectors:
    """Rounds so that float32 holds every dot product exactly, in whatever order or batch BLAS adds it up."""
    return (np.round(vectors * _GRID_STEPS) / _GRID_STEPS).astype(np.float32, copy=False)
