"""The passes over a text's characters and words."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from techpulse_curation.store.buffers import Texts, utf8_buffers
from techpulse_curation.text.characters import DIGIT, LETTER, SPACE, UNSPACED, character_flags, lower_case
from techpulse_curation.text.utf8 import next_code_point

Hashes = NDArray[np.uint64]

MIX = np.uint64(0x9E3779B97F4A7C15)

_UNDERSCORE, _APOSTROPHE, _CURLY_APOSTROPHE, _HYPHEN, _OTHER_HYPHENS = 0x5F, 0x27, 0x2019, 0x2D, (0x2010, 0x2011)
_SLOTS, _GRAM = 128, 5
_EMPTY = np.uint64(2**64 - 1)


class TokenHashes(NamedTuple):
    """Words and signs, end to end. A hyphen counts as a space, and in a script without spaces each character as a word.

    Text `i` has those from `bounds[i]` up to `bounds[i + 1]`. Its last is a zero, which no phrase goes across.
    """

    bounds: NDArray[np.int64]
    folded: Hashes
    """In lower case."""
    exact: Hashes


def tokens_of(texts: Texts) -> TokenHashes:
    data, offsets = utf8_buffers(texts)
    room = offsets[-1] - offsets[0] + len(texts)  # Memory that is never written costs nothing.
    bounds, folded, exact = np.zeros(len(texts) + 1, np.int64), np.empty(room, np.uint64), np.empty(room, np.uint64)
    _split(data, offsets, character_flags(), lower_case(), TokenHashes(bounds, folded, exact))
    return TokenHashes(bounds, folded[: bounds[-1]], exact[: bounds[-1]])


@njit(cache=True, nogil=True)
def _split(
    data: NDArray[np.uint8],
    offsets: NDArray[np.int64],
    flags: NDArray[np.uint8],
    lower: NDArray[np.uint32],
    out: TokenHashes,
) -> None:
    count, one = np.uint64(0), np.uint64(1)  # Numba tests a signed index for being negative at every use.
    for text in range(len(offsets) - 1):
        at, end, in_word = offsets[text], offsets[text + 1], False
        folded = exact = one
        while at < end:
            point, at = next_code_point(data, at)
            kind = flags[np.uint64(point)]
            is_letter = (kind & (LETTER | DIGIT) != 0 and kind & UNSPACED == 0) or point == _UNDERSCORE
            if not (is_letter and in_word):
                in_word = is_letter
                if not is_letter and (kind & SPACE != 0 or point == _HYPHEN or point in _OTHER_HYPHENS):
                    continue
                point = _APOSTROPHE if point == _CURLY_APOSTROPHE else point
                count, folded, exact = count + one, one, MIX
            out.folded[count - one] = folded = (folded * MIX + lower[np.uint64(point)]) * MIX
            out.exact[count - one] = exact = (exact * MIX + np.uint64(point)) * MIX
        out.folded[count] = out.exact[count] = 0
        count += one
        out.bounds[text + 1] = count


@njit(cache=True, nogil=True)
def sketches_of(tokens: TokenHashes) -> Hashes:
    """128 bits for each text, of which two texts differ in a share (1 - J) / 2, for the Jaccard index J of 5-grams.

    Tombstones' sketches hash each gram 512 times. This hashes it once, and lets that choose the slot.
    """
    sketches = np.zeros((len(tokens.bounds) - 1, 2), np.uint64)
    for text in range(len(sketches)):
        words, least = tokens.folded[tokens.bounds[text] : tokens.bounds[text + 1]], np.full(_SLOTS, _EMPTY)
        for start in range(max(len(words) - _GRAM + 1, 1)):
            gram = np.uint64(0)
            for place in range(start, min(start + _GRAM, len(words))):
                gram = (gram ^ (gram >> np.uint64(29)) ^ words[np.uint64(place)]) * MIX
            least[gram >> np.uint64(57)] = min(least[gram >> np.uint64(57)], gram)
        for slot in range(_SLOTS):
            filled = slot  # A short text leaves slots empty, and those borrow from the next.
            while least[filled % _SLOTS] == _EMPTY and filled < slot + _SLOTS:
                filled += 1
            mixed = (least[filled % _SLOTS] + np.uint64(slot)) * MIX
            bit = ((mixed ^ (mixed >> np.uint64(29))) * MIX) >> np.uint64(63)
            sketches[text, slot // 64] |= bit << np.uint64(slot % 64)
    return sketches
