"""The one pass over the characters: splits texts into words, and counts each kind of character."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from techpulse_curation.store.buffers import Texts, utf8_buffers
from techpulse_curation.text import characters
from techpulse_curation.text.utf8 import next_code_point

# Every character is of one kind. The order matters: the kernel tests for groups of kinds by range.
LOWER, UPPER, IDEOGRAPH, SYLLABIC, DIGIT, STOP, COLON, COMMA, QUOTE, BRACKET, OTHER, SPACE, NEWLINE = range(13)
KINDS = NEWLINE + 1

_PUNCTUATION = {
    STOP: ".?!。！？｡।॥؟۔։።។။།",
    COLON: ":;：；",
    COMMA: ",",
    QUOTE: "\"'”’»」』*_",
    BRACKET: "()[]{}⟨⟩",
    NEWLINE: "\n",
}
_FIRST_IDEOGRAPH = 0x2E80
# Without spaces, a word is taken to be two Chinese or Japanese characters, or four of Thai and its neighbours.
_UNSPACED_WORD = 4

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Words(NamedTuple):
    """The words of several texts, end to end: text `i` has those from `bounds[i]` up to `bounds[i + 1]`."""

    bounds: NDArray[np.int64]
    kinds: NDArray[np.int64]
    """For each text, how many characters it has of each kind."""
    exact: NDArray[np.uint64]
    """A hash of the word as written."""
    folded: NDArray[np.uint64]
    """The same hash of its letters and digits in lower case."""
    length: NDArray[np.int64]
    has_letter: NDArray[np.bool_]
    starts_line: NDArray[np.bool_]
    first: NDArray[np.uint8]
    """The kind of its first character."""
    last: NDArray[np.uint8]
    """The kind of its last character, closing quotes and brackets apart."""

    @property
    def counts(self) -> NDArray[np.int64]:
        return np.diff(self.bounds)


def split_words(texts: Texts) -> Words:
    data, offsets = utf8_buffers(texts)
    bounds = np.zeros(len(texts) + 1, dtype=np.int64)
    kinds = np.zeros((len(texts), KINDS), dtype=np.int64)
    # No word is shorter than two bytes with the space after it. Memory that is never written costs nothing.
    room = (offsets[-1] - offsets[0] + len(texts)) // 2
    columns = [np.empty(room, each) for each in (np.uint64, np.uint64, np.int64, bool, bool, np.uint8, np.uint8)]
    _split(data, offsets, _character_kinds(), characters.lower_case(), Words(bounds, kinds, *columns))
    return Words(bounds, kinds, *(column[: bounds[-1]] for column in columns))


@cache
def _character_kinds() -> NDArray[np.uint8]:
    flags = characters.character_flags()
    kinds = np.full(len(flags), OTHER, dtype=np.uint8)
    for kind, flag in ((DIGIT, characters.DIGIT), (LOWER, characters.LETTER), (UPPER, characters.UPPER)):
        kinds[flags & flag > 0] = kind
    unspaced = np.flatnonzero(flags & characters.UNSPACED)
    kinds[unspaced] = np.where(unspaced < _FIRST_IDEOGRAPH, SYLLABIC, IDEOGRAPH)
    kinds[ord("ー")] = IDEOGRAPH  # Unicode gives Japanese's long vowel mark no script.
    kinds[flags & characters.SPACE > 0] = SPACE
    for kind, members in _PUNCTUATION.items():
        kinds[[ord(member) for member in members]] = kind
    return kinds


@njit(cache=True, nogil=True)
def _split(
    data: NDArray[np.uint8],
    offsets: NDArray[np.int64],
    kind_of: NDArray[np.uint8],
    lower_case: NDArray[np.uint32],
    words: Words,
) -> None:
    count = np.uint64(0)  # Numba tests a signed index for being negative at every use.
    for text in range(len(offsets) - 1):
        at, end, kinds = offsets[text], offsets[text + 1], words.kinds[text]
        starts_line = True
        while at < end:
            exact = folded = np.uint64(0)
            length = filled = 0
            first = last = kind = np.uint8(OTHER)
            has_letter = False
            while at < end:
                point, after = next_code_point(data, at)
                kind = kind_of[np.uint64(point)]
                if filled or (point >= 0x80 and IDEOGRAPH <= kind <= SYLLABIC):
                    if has_letter and kind <= DIGIT and (filled >= _UNSPACED_WORD or kind != last):
                        break
                    filled += 2 if kind == IDEOGRAPH else 1
                at = after
                kinds[kind] += 1
                if kind >= SPACE:
                    break
                exact = (exact + np.uint64(point)) * _MULTIPLIER
                lowered = (folded + lower_case[np.uint64(point)]) * _MULTIPLIER
                folded = lowered if kind <= DIGIT else folded
                has_letter |= kind < DIGIT
                first = first if length else kind
                last = last if QUOTE <= kind <= BRACKET else kind
                length += 1
                # Most of an English word is a run of a to z, which needs none of the tests above.
                while at < end and 97 <= data[np.uint64(at)] <= 122 and not filled:
                    exact = (exact + data[np.uint64(at)]) * _MULTIPLIER
                    folded = (folded + data[np.uint64(at)]) * _MULTIPLIER
                    at += 1
                if at > after:
                    kinds[LOWER] += at - after
                    length, has_letter, last = length + at - after, True, np.uint8(LOWER)
            if length:
                words.exact[count], words.folded[count], words.length[count] = exact, folded, length
                words.has_letter[count], words.starts_line[count], words.first[count] = has_letter, starts_line, first
                # Thai and Lao end a sentence with a space.
                words.last[count] = STOP if last == SYLLABIC and kind >= SPACE else last
                count += np.uint64(1)
                starts_line = False
            starts_line |= kind == NEWLINE
        words.bounds[text + 1] = count
