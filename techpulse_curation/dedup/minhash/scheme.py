"""What a word, a shingle and a signature are. The CPU and CUDA kernels both follow this, bit for bit."""

import hashlib
import unicodedata
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

SHINGLE_WORDS = 5
HASHES = 128

SEED = 0x243F6A8885A308D3
MULTIPLIER = 0x9E3779B97F4A7C15

# These scripts have no spaces between words, so each character counts as one.
UNSPACED = (
    (0x0E00, 0x0EFF),  # Thai and Lao
    (0x1000, 0x109F),  # Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x3040, 0x30FF),  # Kana
    (0x3400, 0x9FFF),  # Han
    (0xF900, 0xFAFF),  # Han, for compatibility
    (0x20000, 0x3FFFF),  # Han, rare
)
STANDS_ALONE = 1 << 31

SETTINGS = (SHINGLE_WORDS, HASHES, SEED, MULTIPLIER, UNSPACED, unicodedata.unidata_version)
"""Sketches can be compared only if these are the same."""


class Sketches(NamedTuple):
    words: NDArray[np.uint32]
    """A hash of each word. Those of text `i` are `words[offsets[i]:offsets[i + 1]]`."""
    offsets: NDArray[np.int64]
    signatures: NDArray[np.uint16]
    """For each text, the low half of each hash function's least value over its shingles."""


@cache
def word_characters() -> NDArray[np.uint32]:
    """By code point: 0 if it is not a `\\w`, or else its lower case, with `STANDS_ALONE` if its script is unspaced."""
    points = np.arange(0x40000, dtype=np.uint32)  # The planes above hold no letters or digits.
    characters = points.view("U1")
    table = np.zeros(0x110000, dtype=np.uint32)
    table[: len(points)] = np.where(np.strings.isalnum(characters) | (characters == "_"), points, 0)
    for capital in np.flatnonzero(np.strings.istitle(characters) & np.strings.isalnum(characters)):
        table[capital] = ord(chr(capital).lower()[0])
    table[ord("ς")] = ord("σ")  # Both are the lower case of Σ.
    for first, last in UNSPACED:
        script = table[first : last + 1]
        script[script > 0] |= STANDS_ALONE
    return table


@cache
def hash_functions() -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    """The factors and terms of `factor * x + term`. An odd factor makes that a permutation of the 32-bit numbers."""
    random = np.frombuffer(hashlib.shake_128(str(SEED).encode()).digest(8 * HASHES), dtype="<u4")
    return random[:HASHES] | np.uint32(1), random[HASHES:].copy()
