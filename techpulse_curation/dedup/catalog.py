"""The layer that says which document a row is: its id, its source, its length, and a digest of its content."""

import hashlib
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from techpulse_curation.dedup.parts import Part
from techpulse_curation.store import Mask
from techpulse_curation.store.buffers import utf8_buffers
from techpulse_curation.store.storage import from_parquet, to_parquet

DIGEST = ["digest_high", "digest_low"]


class CatalogLayer:
    """For texts. Another medium has its own `digests` and `lengths`."""

    suffix: ClassVar[str] = "catalog-3.parquet"

    def digests(self, documents: pa.Table) -> Iterable[bytes]:
        data, offsets = utf8_buffers(documents["text"])
        return (hashlib.sha256(data.data[start:stop]).digest() for start, stop in pairwise(offsets.tolist()))

    def lengths(self, documents: pa.Table) -> pa.Array:
        """Of two copies, the one with the greater stays."""
        return pc.utf8_length(documents["text"])

    def build(self, documents: pa.Table) -> bytes:
        digests = b"".join(digest[:16] for digest in self.digests(documents))
        halves = dict(zip(DIGEST, np.frombuffer(digests, dtype="<i8").reshape(-1, 2).T, strict=True))
        sources = documents["source"] if "source" in documents.column_names else pa.nulls(len(documents), pa.string())
        known = {"id": documents["id"], "source": sources, "length": self.lengths(documents)}
        return to_parquet(pa.table(known | halves))

    def select(self, content: bytes, keep: Mask) -> bytes:
        return to_parquet(from_parquet(content).filter(keep))


def read_catalog(part: Part, columns: Sequence[str]) -> pa.Table:
    """These columns, and `node`."""
    return from_parquet(part.read(CatalogLayer.suffix), columns).append_column("node", pa.array(part.nodes))
