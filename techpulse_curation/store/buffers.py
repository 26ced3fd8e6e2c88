"""Hands Arrow strings to compiled kernels without copying the text."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Texts: TypeAlias = pa.Array | pa.ChunkedArray


def utf8_buffers(texts: Texts) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """Valid UTF-8 and offsets: text `i` is `data[offsets[i]:offsets[i + 1]]`. A null is empty.

    Both are always read-only, because Numba would compile a kernel a second time for a writable array.
    """
    array = one_array(texts.cast(pa.large_string()))
    if array.null_count:
        array = array.fill_null("")
    _, offset_buffer, data_buffer = array.buffers()
    data = np.frombuffer(data_buffer or b"", dtype=np.uint8)
    offsets = np.frombuffer(offset_buffer or bytes(8), dtype=np.int64)[array.offset : array.offset + len(array) + 1]
    data.flags.writeable = offsets.flags.writeable = False
    return data, offsets


def one_array(texts: Texts) -> pa.Array:
    """The texts in one piece, which a shard's column already is."""
    if not isinstance(texts, pa.ChunkedArray):
        return texts
    return texts.chunk(0) if texts.num_chunks == 1 else texts.combine_chunks()


def slices_by_size(texts: pa.Array, size: int) -> Iterator[slice]:
    """Neighbouring texts, about so many bytes at a time."""
    ends = np.asarray(pc.binary_length(texts).fill_null(0)).cumsum()
    starts = np.unique(ends // size, return_index=True)[1].tolist()
    return map(slice, starts, [*starts[1:], len(texts)])


def replaced(texts: pa.Array, chosen: NDArray[np.bool_], replacements: list[str]) -> pa.Array:
    return pc.replace_with_mask(texts, chosen, pa.array(replacements, texts.type)) if replacements else texts
