"""The layer that finds and verifies repeated passages. Unlike the others, it has only the words that stay.

offsets   int64[rows + 1]   where each document's words start
count     int64             of the anchors
anchors   uint64[count]     their hashes
places    uint32[count]     the first word of each
words     uint32[...]       the hash and bond of each word, or zero for code and for what was removed
"""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from techpulse_curation.dedup.parts import Part
from techpulse_curation.dedup.passages.scheme import ANCHOR_WORDS, PASSAGE_WORDS, HashedWords, Hashes, Places
from techpulse_curation.store import Mask, fingerprint
from techpulse_curation.store.buffers import Texts


@dataclass(frozen=True)
class PassageLayer:
    suffix: ClassVar[str] = (
        f"passages-2-{fingerprint([PASSAGE_WORDS, ANCHOR_WORDS, unicodedata.unidata_version])[:8]}.bin"
    )

    words_of: Callable[[Texts], HashedWords]
    """With another one, the layer needs another suffix."""
    removed: Sequence[tuple[int, int, int]] = ()
    """The row, first word and stop of each passage that `select` leaves out."""

    def build(self, documents: pa.Table) -> bytes:
        from techpulse_curation.dedup.passages.kernels import find_anchors  # Numba is slow to import.

        words, offsets = self.words_of(documents["stored_text"])
        return _pack(offsets, *find_anchors(words, offsets), words)

    def select(self, content: bytes, keep: Mask) -> bytes:
        offsets, count, anchors_at = _head(content, len(keep))
        anchors, places = _anchors(memoryview(content)[anchors_at:], count)
        words = np.frombuffer(content, "<u4", offset=anchors_at + 12 * count).copy()
        for row, start, stop in self.removed:
            words[offsets[row] + start : offsets[row] + stop] = 0
        lengths, anchor_counts = np.diff(offsets), np.diff(places.searchsorted(offsets.astype(np.uint32)))
        wanted = np.repeat(keep, anchor_counts) & (words[places] != 0)
        places = places - np.repeat(np.cumsum(lengths * ~keep), anchor_counts).astype(np.uint32)
        kept_offsets = np.append(0, np.cumsum(lengths[keep]))
        return _pack(kept_offsets, anchors[wanted], places[wanted], words[np.repeat(keep, lengths)])


def read_anchors(part: Part) -> tuple[NDArray[np.uint64], Places, Places]:
    """The hash of each, its row, and its place among that row's words."""
    offsets, count, anchors_at = _read_head(part)
    (content,) = part.read_ranges(PassageLayer.suffix, np.array([anchors_at]), np.array([anchors_at + 12 * count]))
    anchors, places = _anchors(content, count)
    rows = np.repeat(np.arange(part.rows), np.diff(places.searchsorted(offsets.astype(np.uint32))))
    return anchors, rows, places - offsets[rows]


def read_words(part: Part, rows: Places) -> list[Hashes]:
    offsets, count, anchors_at = _read_head(part)
    positions = anchors_at + 12 * count + 4 * offsets
    pieces = part.read_ranges(PassageLayer.suffix, positions[rows], positions[rows + 1])
    return [np.frombuffer(piece, "<u4") for piece in pieces]


def _read_head(part: Part) -> tuple[Places, int, int]:
    (content,) = part.read_ranges(PassageLayer.suffix, np.array([0]), np.array([8 * (part.rows + 2)]))
    return _head(content, part.rows)


def _head(content: bytes | memoryview, rows: int) -> tuple[Places, int, int]:
    """The offsets, the number of anchors, and where those start."""
    head = np.frombuffer(content, "<i8", rows + 2)
    return head[:-1], int(head[-1]), head.nbytes


def _anchors(content: memoryview, count: int) -> tuple[NDArray[np.uint64], NDArray[np.uint32]]:
    return np.frombuffer(content, "<u8", count), np.frombuffer(content, "<u4", count, 8 * count)


def _pack(offsets: Places, anchors: NDArray[np.uint64], places: NDArray[np.uint32], words: Hashes) -> bytes:
    return b"".join(section.data for section in (np.append(offsets, len(anchors)), anchors, places, words))
