"""Splits texts into words, and fingerprints the phrase that starts at each."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from techpulse_curation.text.markup.lines import PROSE, Lines

PHRASE_WORDS = 5

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_NEWLINE, _SPACE, _BACKTICK = b"\n `"


@njit(cache=True, nogil=True)
def find_phrases(
    data: NDArray[np.uint8],
    lines: Lines,
    salts: NDArray[np.uint64],
    starts: NDArray[np.int32],
    ends: NDArray[np.int32],
    fingerprints: NDArray[np.uint64],
    spans: NDArray[np.uint8],
    first_words: NDArray[np.int64],
) -> None:
    """Fills the last five arrays. A phrase is `PHRASE_WORDS` words of one line, or the whole of a shorter line.

    `spans` counts a phrase's words. It is 0 where none starts, and in code and tables, whose lines recur by nature.
    A line's marks are no words, and backticks do not enter a fingerprint.
    """
    count = 0
    for text in range(len(salts)):
        for line in range(lines.bounds[text], lines.bounds[text + 1]):
            first = count
            count = _split_line(data, lines.starts[line], lines.ends[line], count, starts, ends, fingerprints)
            is_prose = count > first and lines.kinds[line] == PROSE
            span = count - first if count - first < PHRASE_WORDS else PHRASE_WORDS
            for index in range(first, count - span + 1 if is_prose else first):
                phrase = salts[text]
                for ahead in range(span):
                    phrase = (phrase ^ (phrase >> np.uint64(32)) ^ fingerprints[index + ahead]) * _MULTIPLIER
                fingerprints[index], spans[index] = phrase, span
        first_words[text + 1] = count


@njit(cache=True, nogil=True, inline="always")
def _split_line(
    data: NDArray[np.uint8],
    start: int,
    stop: int,
    count: int,
    starts: NDArray[np.int32],
    ends: NDArray[np.int32],
    hashes: NDArray[np.uint64],
) -> int:
    """Adds the line's words. Returns how many words there now are."""
    at, slot, word, in_word = np.uint64(start), np.uint64(count), np.uint64(0), False
    word_start = at
    # Always writing, and moving on only at a word's end, avoids a branch that cannot be predicted.
    while True:
        byte = data[at] if at < np.uint64(stop) else np.uint8(_NEWLINE)
        starts[slot], ends[slot], hashes[slot] = word_start, at, word
        slot += np.uint64(in_word & (byte <= _SPACE))
        at += np.uint64(1)
        if byte == _NEWLINE:
            return np.int64(slot)  # type: ignore[return-value]
        in_word = bool(byte > _SPACE)
        word = (word if byte == _BACKTICK else word * np.uint64(257) + byte) & (np.uint64(0) - np.uint64(in_word))
        word_start = word_start if in_word else at
