"""What the duplicate index holds of each picture."""

import base64
from collections.abc import Iterable, Sequence
from typing import ClassVar

import numpy as np
import pyarrow as pa

from techpulse_curation.dedup.catalog import CatalogLayer
from techpulse_curation.dedup.vectors import VectorFiles, kept_rows
from techpulse_curation.images.deduped.thumbnails import DIMENSIONS, descriptors
from techpulse_curation.images.kinds import PHOTO
from techpulse_curation.images.previews import preview
from techpulse_curation.images.thumbnail import SIDE
from techpulse_curation.store import Mask, Shard, Storage

_LOSSLESS = ("png", "bmp", "tiff")

THUMBNAILS = VectorFiles(
    "thumbnails-1.bin",
    np.dtype([("vector", "<f4", DIMENSIONS), ("thumbnail", "u1", (SIDE, SIDE)), ("sha256", "S64"), ("is_photo", "?")]),
)


def read_pictures(store: Storage, shards: Sequence[Shard], _: Sequence[Shard]) -> pa.Table:
    return pa.concat_tables(store.read_table(each.documents) for each in shards)


class PictureCatalog(CatalogLayer):
    def digests(self, documents: pa.Table) -> Iterable[bytes]:
        return map(bytes.fromhex, documents.flatten()["payload.sha256"].to_pylist())

    def lengths(self, documents: pa.Table) -> pa.Array:
        """The best copy has the most pixels, and then in turn a caption, a landscape's shape (since the other is more
        often the one that was turned), a lossless format and the largest file."""
        return pa.array(
            (row["width"] * row["height"]) << 32
            | bool(preview(row)) << 31
            | (row["width"] >= row["height"]) << 30
            | (row["format"] in _LOSSLESS) << 29
            | min(row["payload"]["size"], 2**29 - 1)
            for row in documents.to_pylist()
        )


class ThumbnailLayer:
    suffix: ClassVar[str] = THUMBNAILS.suffix

    def build(self, documents: pa.Table) -> bytes:
        rows = np.zeros(len(documents), THUMBNAILS.row_type)
        pixels = b"".join(map(base64.b64decode, documents["thumbnail"].to_pylist()))
        rows["thumbnail"] = np.frombuffer(pixels, np.uint8).reshape(-1, SIDE, SIDE)
        rows["vector"] = descriptors(rows["thumbnail"])
        rows["sha256"] = documents.flatten()["payload.sha256"].to_pylist()
        rows["is_photo"] = [kind == PHOTO for kind in documents["kind"].to_pylist()]
        return rows.tobytes()

    def select(self, content: bytes, keep: Mask) -> bytes:
        return kept_rows(content, keep)
