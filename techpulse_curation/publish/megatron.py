"""Token files as Megatron reads them: flat little-endian ids in a `.bin`, and an `.idx` that says where texts end."""

import struct
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_MAGIC = b"MMIDIDX\0\0"
_HEADER = struct.Struct("<9sQBQQ")  # Magic, version, type code, sequences, and document bounds.
_TYPES: dict[int, np.dtype[Any]] = {8: np.dtype("<u2"), 4: np.dtype("<i4")}


class MegatronIndex(NamedTuple):
    dtype: np.dtype[Any]
    lengths: NDArray[Any]
    """The number of tokens in each document, with its end token."""

    def dump(self) -> bytes:
        count, lengths = len(self.lengths), self.lengths.astype("<i8")
        (code,) = (code for code, dtype in _TYPES.items() if dtype == self.dtype)
        offsets = (lengths.cumsum() - lengths) * self.dtype.itemsize
        arrays = (lengths.astype("<i4"), offsets.astype("<i8"), np.arange(count + 1, dtype="<i8"))
        return _HEADER.pack(_MAGIC, 1, code, count, count + 1) + b"".join(array.tobytes() for array in arrays)

    @classmethod
    def parse(cls, content: bytes) -> "MegatronIndex":
        """Raises ValueError if this is no index."""
        magic, _, code, count, _ = _HEADER.unpack_from(content.ljust(_HEADER.size))
        if magic != _MAGIC or code not in _TYPES:
            raise ValueError("it is not a Megatron index of 16-bit or 32-bit tokens")
        return cls(_TYPES[code], np.frombuffer(content, "<i4", count, _HEADER.size))

    @property
    def bin_size(self) -> int:
        return int(self.lengths.sum(dtype=np.int64)) * self.dtype.itemsize


def token_type(highest_id: int) -> np.dtype[Any]:
    return _TYPES[8 if highest_id < 2**16 else 4]
