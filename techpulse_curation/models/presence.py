"""Which words and which bigrams a text has, however often it has them."""

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.sparse import csr_array

from techpulse_curation.models.tokens import Tokens

_PADDING = 6
"""Added to the number of distinct words, so that one word does not decide a very short text alone."""


def presence(words: Tokens, kinds: int, bigrams: NDArray[np.int32]) -> tuple[csr_array, NDArray[np.int64]]:
    """A row for each text, and its number of distinct words. `bigrams` has a sorted row of two words for each.

    The columns are the `kinds` of word and then the bigrams. Each counts once, or a page on how to kill a process would
    grow worse with every line.
    """
    starts = bigrams[:, 0].searchsorted(np.arange(kinds + 1))
    columns, ends, distinct = _columns(words.ids, words.offsets, starts, bigrams[:, 1].copy())
    values = np.repeat(1 / np.sqrt(distinct + _PADDING), np.diff(ends))
    return csr_array((values, columns, ends), (len(distinct), kinds + len(bigrams))), distinct


@njit(cache=True, nogil=True)
def _columns(
    ids: NDArray[np.int32], offsets: NDArray[np.int64], starts: NDArray[np.int64], seconds: NDArray[np.int32]
) -> tuple[NDArray[np.int32], NDArray[np.int64], NDArray[np.int64]]:
    """The bigrams that begin with word `i` end with `seconds[starts[i]:starts[i + 1]]`."""
    kinds, count = len(starts) - 1, 0
    columns, ends, distinct = np.empty(2 * len(ids), np.int32), np.zeros_like(offsets), np.zeros_like(offsets[1:])
    last_seen_in = np.full(kinds + len(seconds), -1)
    for text in range(len(distinct)):
        for at in range(offsets[text], offsets[text + 1]):
            if last_seen_in[ids[at]] != text:
                last_seen_in[ids[at]], columns[count] = text, ids[at]
                count += 1
                distinct[text] += 1
        for at in range(offsets[text], offsets[text + 1] - 1):
            for bigram in range(starts[ids[at]], starts[ids[at] + 1]):
                if seconds[bigram] == ids[at + 1] and last_seen_in[kinds + bigram] != text:
                    last_seen_in[kinds + bigram], columns[count] = text, kinds + bigram
                    count += 1
        ends[text + 1] = count
    return columns[:count], ends, distinct
