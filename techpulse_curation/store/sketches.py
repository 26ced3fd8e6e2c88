"""A sketch recognises a text's near copies, and at 64 bytes is too small to hold the text.

It is a MinHash of word 5-grams with one bit for each hash. Two sketches differ in a share (1 - J) / 2 of their bits,
where J is the Jaccard index of the texts. Stored sketches cannot be made again, so unlike the MinHash of `deduped`,
this one must never change.
"""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba import njit
from numpy.typing import NDArray

from techpulse_curation.store.tombstones import Sketch

BITS = 512
LEAST_WORDS = 12
"""A shorter text has no sketch, since many pages say the same in a few words."""

_GRAM = 5
_FACTORS, _TERMS = np.frombuffer(hashlib.shake_128(b"tombstone").digest(8 * BITS), "<u4").reshape(2, BITS) | 1


def sketches(documents: pa.Table, fingerprints: Iterable[Sequence[str]]) -> Iterator[frozenset[bytes]]:
    """Of each document's text, and of its other forms. Case, spacing and punctuation make no difference.

    Another medium gives its own, among its fingerprints.
    """
    texts = pc.utf8_lower(documents["text"]).to_pylist() if "text" in documents.column_names else repeat(None)
    for text, forms in zip(texts, fingerprints, strict=False):
        distinct = {words.tobytes(): words for words in map(_words, (text, *forms[1:]) if text else ())}
        given = (bytes.fromhex(form) for form in forms if isinstance(form, Sketch))
        yield frozenset(filter(None, map(_sketch, distinct.values()))).union(given)


def as_rows(stored: Sequence[bytes]) -> NDArray[np.uint64]:
    return np.frombuffer(b"".join(stored), np.uint64).reshape(-1, BITS // 64)


def similarities(sketch: bytes, others: NDArray[np.uint64]) -> NDArray[np.float64]:
    """The estimated Jaccard index with each of `as_rows`."""
    differences = np.bitwise_count(others ^ np.frombuffer(sketch, np.uint64)).sum(axis=1)
    return np.asarray(1 - 2 * differences / BITS)


def _words(lowered: str) -> NDArray[np.uint64]:
    return _word_hashes(np.frombuffer(lowered.encode("utf-32-le"), "<u4"))


def _sketch(words: NDArray[np.uint64]) -> bytes | None:
    return np.packbits(_bits(words, _FACTORS, _TERMS)).tobytes() if len(words) >= LEAST_WORDS else None


@njit(cache=True, nogil=True)
def _word_hashes(points: NDArray[np.uint32]) -> NDArray[np.uint64]:
    """In scripts without spaces, each character is a word."""
    hashes = np.empty(len(points), np.uint64)
    count, in_word = 0, False
    for point in points:
        is_alone = 0xE00 <= point < 0xF00 or 0x3040 <= point < 0xAC00
        is_letter = 0x61 <= point <= 0x7A or 0x30 <= point <= 0x39 or 0xC0 <= point < 0x2000 or 0x3040 <= point < 0xD800
        if is_letter:
            if is_alone or not in_word:
                hashes[count] = np.uint64(0xCBF29CE484222325)
                count += 1
            hashes[count - 1] = (hashes[count - 1] ^ np.uint64(point)) * np.uint64(0x100000001B3)
        in_word = is_letter and not is_alone
    return hashes[:count]


@njit(cache=True, nogil=True)
def _bits(words: NDArray[np.uint64], factors: NDArray[np.uint32], terms: NDArray[np.uint32]) -> NDArray[np.bool_]:
    least = np.full(len(factors), 0xFFFFFFFF, np.uint32)
    for start in range(len(words) - _GRAM + 1):
        mixed = np.uint64(0)
        for word in words[start : start + _GRAM]:
            mixed = (mixed ^ word ^ (mixed >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15)
        gram = np.uint32(mixed >> np.uint64(32))
        for slot in range(len(factors)):
            least[slot] = min(least[slot], np.uint32(factors[slot] * gram + terms[slot]))
    # A hash's lowest bit would be the same in every slot that a gram wins.
    return np.asarray((least.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(63) == 1)
