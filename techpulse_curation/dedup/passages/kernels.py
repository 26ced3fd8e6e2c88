"""The compiled kernels: the anchors of a text, and the choice of what goes."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from techpulse_curation.dedup.minhash.scheme import MULTIPLIER
from techpulse_curation.dedup.passages.scheme import (
    ANCHOR_WORDS,
    BOND,
    FREE,
    NEXT_ROW,
    PASSAGE_WORDS,
    TIED,
    Hashes,
    Places,
)

_MULTIPLIER, _NONE = np.uint64(MULTIPLIER), np.uint64(0)
_CHOICES = PASSAGE_WORDS - ANCHOR_WORDS + 1

Repeats = list[tuple[int, int, int]]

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
def take_repeats(words: Hashes, starts: Places, stops: Places, settled: int) -> Repeats:
    """Goes through the texts in order, and turns to barriers what each repeats of the words that earlier ones kept.

    Gives the start and stop of what goes of each repeat, and a place in its copy. The first `settled` texts keep
    everything. Every text must end in a barrier.
    """
    held = {_NONE: -1}
    repeats = [(0, 0, 0)][:0]  # Numba infers both types from these entries.
    for text in range(len(starts)):
        start, found = starts[text], repeats[:0]
        runs = _hash_runs(words[start : stops[text]], PASSAGE_WORDS)
        at = 0 if text >= settled else len(runs)
        while at < len(runs):
            copy = held[runs[at]] if runs[at] != _NONE and runs[at] in held else -1
            length = 0
            while copy >= 0 and _are_alike(words[copy + length], words[start + at + length]):
                length += 1
            if length >= PASSAGE_WORDS:
                found.append((start + at, start + at + length, copy))
            at += max(length - PASSAGE_WORDS, 0) + 1

        for begin, end, copy in _within_bonds(words, found):
            repeats.append((begin, end, copy))
            words[begin:end] = 0
            runs[max(begin - start - PASSAGE_WORDS + 1, 0) : end - start] = _NONE
        for at, run in enumerate(runs):
            if run != _NONE:
                held.setdefault(run, start + at)
    return repeats


@kernel
def _are_alike(word: int, other: int) -> bool:
    return word != 0 and other != 0 and word | BOND == other | BOND


@kernel
def _within_bonds(words: Hashes, repeats: Repeats) -> Repeats:
    """What can go of these repeats. Those that touch make one cut, so they shrink as one."""
    shrunk, first = repeats[:0], 0
    for last in range(len(repeats)):
        if last + 1 < len(repeats) and repeats[last + 1][0] <= repeats[last][1]:
            continue
        for start, stop in _shrink(words, repeats[first][0], repeats[last][1]):
            for begin, end, copy in repeats[first : last + 1]:
                if max(begin, start) < min(end, stop):
                    shrunk.append((max(begin, start), min(end, stop), copy))
        first = last + 1
    return shrunk


@kernel
def _shrink(words: Hashes, start: int, stop: int) -> tuple[tuple[int, int], tuple[int, int]]:
    """The parts of a cut before and after a header that must stay. Either may be empty."""
    while start < stop and words[start] & BOND == TIED:
        start += 1
    while start < stop and words[stop] & BOND == TIED:
        stop -= 1
    if words[stop] & BOND == NEXT_ROW:
        rows = stop
        for at in range(stop - 1, start - 1, -1):
            if words[at] & BOND == FREE:
                return (start, at), (rows, stop)
            if words[at] & BOND == NEXT_ROW:
                rows = at
    return (start, stop), (stop, stop)


@kernel
def _hash_runs(words: Hashes, length: int) -> NDArray[np.uint64]:
    """Of the run of this length that starts at each word, or `_NONE` if it has a barrier."""
    runs = np.empty(max(len(words) - length + 1, 0), np.uint64)
    state, oldest_factor, in_a_row = _NONE, np.uint64(1), 0
    for _ in range(length):
        oldest_factor *= _MULTIPLIER
    for at, word in enumerate(words):
        state = (state + np.uint64(word | BOND)) * _MULTIPLIER
        in_a_row = in_a_row + 1 if word else 0
        if at >= length - 1:
            first = np.uint64(at - length + 1)
            runs[first] = state | np.uint64(1) if in_a_row >= length else _NONE
            state -= np.uint64(words[first] | BOND) * oldest_factor
    return runs
