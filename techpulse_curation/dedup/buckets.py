"""Locality-sensitive hashing: documents that agree on a whole band of their signatures share a bucket."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from techpulse_curation.dedup.index import DuplicateIndex
from techpulse_curation.dedup.minhash.scheme import HASHES, MULTIPLIER, SHINGLE_WORDS
from techpulse_curation.dedup.parts import Part
from techpulse_curation.dedup.sketches import read_band
from techpulse_curation.dedup.tables import Frame, frame_library, rows_that_matter
from techpulse_curation.store import Device, Mask

WINDOW = 64
"""A document is compared with at most this many others in each bucket, however crowded that is."""

_RECALL_AT_THRESHOLD = 0.99
_SIEVE_SLOTS_PER_KEY = 32

Keys = NDArray[np.int64]
Buckets = NDArray[np.int64]
"""Two rows: nodes, and the lowest node in the bucket of each, which is called its leader."""


def bands(threshold: float) -> list[range]:
    """The widest bands in which a pair right at the threshold still very probably meets."""
    widths = range(1, HASHES + 1)
    enough = (width for width in widths if 1 - (1 - threshold**width) ** (HASHES // width) >= _RECALL_AT_THRESHOLD)
    width = max(enough, default=1)
    return [range(start, start + width) for start in range(0, HASHES - width + 1, width)]


def find_buckets(index: DuplicateIndex, band: range, undecided: Mask, device: Device) -> Buckets:
    """The buckets in which an undecided document of the new crawl has company."""
    new = _rows(index.new, band, lambda part, _: undecided[part.nodes - index.first_new], device)
    rows = rows_that_matter(new, _earlier_rows(index, band, new, device), key="key", device=device)
    if not len(rows):
        return np.empty((2, 0), dtype=np.int64)

    # A crowd is held together by boilerplate, and of its members the shortest are the most like any newcomer.
    rows = rows.assign(is_new=rows["node"] >= index.first_new)
    rows = rows.sort_values(["is_new", "words", "node"], ignore_index=True)
    rows = rows[rows["is_new"] | (rows.groupby("key").cumcount() < WINDOW)]
    return np.stack([rows["node"].to_numpy(), rows.groupby("key")["node"].transform("min").to_numpy()])


def _earlier_rows(index: DuplicateIndex, band: range, new: Frame, device: Device) -> Iterator[Frame]:
    if index.earlier:
        sieve = _Sieve(new["key"].to_numpy())
        yield from (_rows(parts, band, sieve.passes, device) for parts in index.earlier_in_groups())


class _Sieve:
    """Passes the given keys and few others. Most earlier documents match nothing, and this spares them the join."""

    def __init__(self, keys: Keys) -> None:
        bits = (_SIEVE_SLOTS_PER_KEY * len(keys) + 1).bit_length()
        self._shift = 64 - bits
        self._slots = np.zeros(2**bits, dtype=bool)
        self._slots[keys >> self._shift] = True

    def passes(self, _: Part, keys: Keys) -> Mask:
        return self._slots.take(keys >> self._shift)


def _rows(parts: Sequence[Part], band: range, wanted: Callable[[Part, Keys], Mask], device: Device) -> Frame:
    pieces = []
    for part in parts:
        word_counts, values = read_band(part, band)
        keys = _keys(values)
        rows = np.flatnonzero(wanted(part, keys) & (word_counts >= SHINGLE_WORDS))
        pieces.append((keys[rows], part.first_node + rows, word_counts[rows]))
    columns = map(np.concatenate, zip(*pieces, strict=True))
    return frame_library(device).DataFrame(dict(zip(("key", "node", "words"), columns, strict=True)))


def _keys(values: NDArray[np.uint16]) -> Keys:
    keys = np.zeros(values.shape[1], dtype=np.uint64)
    for row in values:
        keys ^= row
        keys *= np.uint64(MULTIPLIER)
    return keys.view(np.int64)
