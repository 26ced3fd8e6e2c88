"""Counts what the statistics of sentences are made from, in one compiled pass."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from techpulse_curation.store.buffers import Texts, utf8_buffers

LONGEST_SENTENCE = 300
"""In bytes. A longer one counts as this long."""

_NEWLINE, _SPACE, _EXCLAMATION, _FULL_STOP, _QUESTION, _A, _Z, _LOWER_A, _LOWER_Z = b"\n !.?AZaz"


class SentenceCounts(NamedTuple):
    """One entry for each text. Only ASCII letters have a case here."""

    sizes: NDArray[np.int64]
    spaces: NDArray[np.int64]
    capitals: NDArray[np.int64]
    capitalised_words: NDArray[np.int64]
    lower_case_starts: NDArray[np.int64]
    lengths: NDArray[np.int64]
    """A row for each text: how many of its sentences have each length."""

    @property
    def median_length(self) -> NDArray[np.intp]:
        """Empty sentences do not count, and a text without any other has 0."""
        up_to = self.lengths[:, 1:].cumsum(axis=1)
        return np.where(up_to[:, -1], (up_to > up_to[:, -1:] // 2).argmax(axis=1) + 1, 0)


def count_sentences(texts: Texts) -> SentenceCounts:
    data, offsets = utf8_buffers(texts)
    tallies = np.zeros((4, len(texts)), dtype=np.int64)
    lengths = np.zeros((len(texts), LONGEST_SENTENCE + 1), dtype=np.int64)
    _count(data, offsets, tallies, lengths)
    spaces, capitals, capitalised_words, lower_case_starts = tallies
    return SentenceCounts(np.diff(offsets), spaces, capitals, capitalised_words, lower_case_starts, lengths)


@njit(cache=True, nogil=True)
def _count(
    data: NDArray[np.uint8], offsets: NDArray[np.int64], tallies: NDArray[np.int64], lengths: NDArray[np.int64]
) -> None:
    """A sentence ends at a newline, or at a stop that a space follows."""
    for text in range(len(offsets) - 1):
        spaces = capitals = capitalised_words = lower_case_starts = 0
        start = offsets[text]
        after_space = after_stop = after_sentence = False
        for at in range(offsets[text], offsets[text + 1]):
            byte = data[np.uint64(at)]
            is_space, is_capital = byte == _SPACE, (byte >= _A) & (byte <= _Z)
            spaces += is_space
            capitals += is_capital
            capitalised_words += after_space & is_capital
            lower_case_starts += after_sentence & (byte >= _LOWER_A) & (byte <= _LOWER_Z)
            after_sentence = after_stop & is_space
            if after_sentence | (byte == _NEWLINE):
                lengths[text, min(at - after_sentence - start, LONGEST_SENTENCE)] += 1
                start = at + 1
            after_space, after_stop = is_space, (byte == _FULL_STOP) | (byte == _EXCLAMATION) | (byte == _QUESTION)
        lengths[text, min(offsets[text + 1] - start, LONGEST_SENTENCE)] += 1
        tallies[0, text], tallies[1, text] = spaces, capitals
        tallies[2, text], tallies[3, text] = capitalised_words, lower_case_starts
