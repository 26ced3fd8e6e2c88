"""Splits texts into words, and fingerprints the phrase that starts at each."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

PHRASE_WORDS = 5

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_TAB, _NEWLINE, _SPACE, _BACKTICK, _BAR, _TILDE = b"\t\n `|~"


@njit(cache=True, nogil=True)
def find_phrases(
    data: NDArray[np.uint8],
    offsets: NDArray[np.int64],
    salts: NDArray[np.uint64],
    starts: NDArray[np.int32],
    ends: NDArray[np.int32],
    fingerprints: NDArray[np.uint64],
    spans: NDArray[np.uint8],
    first_words: NDArray[np.int64],
) -> None:
    """Fills the last five arrays. A phrase is `PHRASE_WORDS` words of one line, or the whole of a shorter line.

    `spans` counts a phrase's words. It is 0 where none starts, and in code and tables, whose lines recur by nature.
    """
    count = 0
    for text in range(len(salts)):
        position, stop = offsets[text], offsets[text + 1]
        fence = 0
        while position < stop:
            line, first = position, count
            position, count = _split_line(data, position, stop, count, starts, ends, fingerprints)
            if count == first:
                continue

            lead = data[starts[first]]
            marks = 0
            while (lead == _BACKTICK or lead == _TILDE) and marks < ends[first] - starts[first]:  # noqa: SIM109
                if data[starts[first] + marks] != lead:
                    break
                marks += 1
            indented = data[line] == _TAB or starts[first] - line >= 4
            is_prose = not (fence or marks >= 3 or indented or lead == _BAR)
            if marks >= 3 and marks >= fence:
                fence = 0 if fence else marks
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
) -> tuple[int, int]:
    """Adds the line's words. Returns where the next line starts, and how many words there now are."""
    at, slot, word, in_word = np.uint64(start), np.uint64(count), np.uint64(0), False
    word_start = at
    # Always writing, and moving on only at a word's end, avoids a branch that cannot be predicted.
    while True:
        byte = data[at] if at < np.uint64(stop) else np.uint8(_NEWLINE)
        starts[slot], ends[slot], hashes[slot] = word_start, at, word
        slot += np.uint64(in_word & (byte <= _SPACE))
        at += np.uint64(1)
        if byte == _NEWLINE:
            return np.int64(at), np.int64(slot)  # type: ignore[return-value]
        in_word = bool(byte > _SPACE)
        word = (word * np.uint64(257) + byte) & (np.uint64(0) - np.uint64(in_word))
        word_start = word_start if in_word else at
