"""The compiled kernels: the anchors of a text, and the choice of what goes."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from techpulse_curation.dedup.minhash.scheme import MULTIPLIER
from techpulse_curation.dedup.passages.scheme import ANCHOR_WORDS, PASSAGE_WORDS, Hashes, Places

_MULTIPLIER, _NONE = np.uint64(MULTIPLIER), np.uint64(0)
_CHOICES = PASSAGE_WORDS - ANCHOR_WORDS + 1

kernel = njit(cache=True, nogil=True)


@kernel
def find_anchors(words: Hashes, offsets: Places) -> tuple[NDArray[np.uint64], NDArray[np.uint32]]:
    """The hash and the place of each passage's anchor. Neighbours mostly share one, so there is one in ten words."""
    hashes, places, count = np.empty(len(words), np.uint64), np.empty(len(words), np.uint32), 0
    for text in range(len(offsets) - 1):
        runs = _hash_runs(words[offsets[text] : offsets[text + 1]], ANCHOR_WORDS)
        least, least_at, in_a_row = _NONE, -_CHOICES, 0
        for at, run in enumerate(runs):
            in_a_row = in_a_row + 1 if run != _NONE else 0
            if in_a_row < _CHOICES or (at - least_at < _CHOICES and run >= least):
                continue
            least, least_at = run, at
            for other in range(at - 1, at - _CHOICES, -1):
                if runs[np.uint64(other)] < least:
                    least, least_at = runs[np.uint64(other)], other
            hashes[count], places[count] = least, offsets[text] + least_at
            count += 1
    return hashes[:count], places[:count]


@kernel
def take_repeats(words: Hashes, starts: Places, stops: Places, settled: int) -> list[tuple[int, int, int]]:
    """Goes through the texts in order, and turns to barriers what each repeats of the words that earlier ones kept.

    Gives the start and stop of each repeat, and where its copy starts. The first `settled` texts keep everything.
    Every text must end in a barrier.
    """
    held = {_NONE: -1}
    repeats = [(0, 0, 0)][:0]  # Numba infers both types from these entries.
    for text in range(len(starts)):
        start, first = starts[text], len(repeats)
        runs = _hash_runs(words[start : stops[text]], PASSAGE_WORDS)
        at = 0 if text >= settled else len(runs)
        while at < len(runs):
            copy = held[runs[at]] if runs[at] != _NONE and runs[at] in held else -1
            length = 0
            while copy >= 0 and words[copy + length] != 0 and words[copy + length] == words[start + at + length]:
                length += 1
            if length >= PASSAGE_WORDS:
                repeats.append((start + at, start + at + length, copy))
            at += max(length - PASSAGE_WORDS, 0) + 1

        for begin, end, _ in repeats[first:]:
            words[begin:end] = 0
            runs[max(begin - start - PASSAGE_WORDS + 1, 0) : end - start] = _NONE
        for at, run in enumerate(runs):
            if run != _NONE:
                held.setdefault(run, start + at)
    return repeats


@kernel
def _hash_runs(words: Hashes, length: int) -> NDArray[np.uint64]:
    """Of the run of this length that starts at each word, or `_NONE` if it has a barrier."""
    runs = np.empty(max(len(words) - length + 1, 0), np.uint64)
    state, oldest_factor, in_a_row = _NONE, np.uint64(1), 0
    for _ in range(length):
        oldest_factor *= _MULTIPLIER
    for at, word in enumerate(words):
        state = (state + np.uint64(word)) * _MULTIPLIER
        in_a_row = in_a_row + 1 if word else 0
        if at >= length - 1:
            first = np.uint64(at - length + 1)
            runs[first] = state | np.uint64(1) if in_a_row >= length else _NONE
            state -= np.uint64(words[first]) * oldest_factor
    return runs
