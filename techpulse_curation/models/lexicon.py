"""Reads the words of a text that name nobody, so that what is made of them cannot depend on whom the text names.

No list of names is complete, so a lexicon lists what is read, and every other word is passed over whole. A name that is
also an ordinary word, such as Hope, Dick or Savage, is told by its capital.
"""

from collections.abc import Sequence

import numpy as np
from numba import njit
from numpy.typing import NDArray

from techpulse_curation.models.tokens import Tokens
from techpulse_curation.store.buffers import Texts, utf8_buffers

SHOUTED = "<shouted>"
"""In a lexicon, it is read after a word in capitals that is never a name, and is longer than IT and US."""

_FNV_BASIS, _FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
_UNKNOWN = -1
_SPACE, _STAR, _A, _Z = b" *AZ"
# The first bytes of the characters outside ASCII that are no letters.
_LATIN_SIGNS, _PUNCTUATION, _WIDE_SIGNS, _EMOJI = 0xC2, 0xE2, 0xEF, 0xF0

_LETTERS = np.array([byte * chr(byte).isalnum() for byte in bytes(range(128)).lower()] + [*range(128, 256)], np.uint8)
"""Each byte in lower case, or 0 if it ends a word. Accented letters do not, so Morón is not read as `mor` and `n`."""
_LETTERS[[_LATIN_SIGNS, _PUNCTUATION, _WIDE_SIGNS, _EMOJI]] = 0

kernel = njit(cache=True, nogil=True)
inlined = njit(cache=True, nogil=True, inline="always")


class Lexicon:
    """`words` are in lower-case ASCII. Those that are `never_names` are read with a capital too."""

    def __init__(self, words: Sequence[str], never_names: NDArray[np.bool_]) -> None:
        self.words, self.never_names = words, never_names
        letters = np.frombuffer("".join(words).encode("ascii"), np.uint8)
        self._keys, self._places = _hash_table(letters, np.cumsum([0, *map(len, words)]))
        self._shouted = words.index(SHOUTED) if SHOUTED in words else _UNKNOWN

    def read(self, texts: Texts) -> Tokens:
        """The words of each text, as their places in `words`."""
        return Tokens(*_read(*utf8_buffers(texts), self._keys, self._places, self.never_names, self._shouted))


@kernel
def _read(
    data: NDArray[np.uint8],
    offsets: NDArray[np.int64],
    keys: NDArray[np.uint64],
    places: NDArray[np.int32],
    never_names: NDArray[np.bool_],
    shouted: int,
) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    found = np.empty((offsets[-1] - offsets[0]) // 2 + len(offsets), np.int32)
    ends, count = np.zeros_like(offsets), 0
    for text in range(len(offsets) - 1):
        at, end = offsets[text], offsets[text + 1]
        in_name = False  # A name goes on to the next space, as Ki-moon and Sa'id do.
        while at < end:
            first = data[at]
            if not _LETTERS[first]:
                in_name &= first > _SPACE and first != _LATIN_SIGNS
                at += _width(first)
                continue
            start = at
            key, at = _word(data, start, end)
            word = places[_slot(keys, key)]
            # A word in capitals is shouted, and one capital alone is an initial.
            capitalised = _A <= first <= _Z and (at == start + 1 or data[at - 1] > _Z)
            if word != _UNKNOWN and (never_names[word] or not (in_name or capitalised)):
                found[count] = word
                count += 1
                if data[at - 1] <= _Z and at > start + 2 and never_names[word] and shouted != _UNKNOWN:
                    found[count] = shouted
                    count += 1
            else:
                in_name = True
        ends[text + 1] = count
    return found[:count], ends


@inlined
def _word(data: NDArray[np.uint8], at: int, end: int) -> tuple[np.uint64, int]:
    """The hash of the word that starts here, and its end. Stars inside it belong to it, as in `f**k`."""
    key, whole = _FNV_BASIS, (_FNV_BASIS, at)
    while at < end and (_LETTERS[data[at]] or data[at] == _STAR):
        letter = _LETTERS[data[at]]
        key, at = (key ^ letter) * _FNV_PRIME, at + 1
        if letter:
            whole = key, at
    return whole


@inlined
def _width(first: np.uint8) -> int:
    """Of a character in UTF-8, by its first byte."""
    return 1 if first < 0xC0 else 2 if first < 0xE0 else 3 if first < 0xF0 else 4


@inlined
def _slot(keys: NDArray[np.uint64], key: np.uint64) -> int:
    """Where the key is, or else the free slot where it belongs."""
    slot = int(np.int64(key)) & (len(keys) - 1)
    while keys[slot] != key and keys[slot]:
        slot = (slot + 1) & (len(keys) - 1)
    return slot


@kernel
def _hash_table(letters: NDArray[np.uint8], ends: NDArray[np.int64]) -> tuple[NDArray[np.uint64], NDArray[np.int32]]:
    slots = 4 << int(np.log2(len(ends)))
    keys, places = np.zeros(slots, np.uint64), np.full(slots, _UNKNOWN, np.int32)
    for word in range(len(ends) - 1):
        key, _ = _word(letters, ends[word], ends[word + 1])
        slot = _slot(keys, key)
        keys[slot], places[slot] = key, word
    return keys, places
