"""An n-gram language model with interpolated Kneser-Ney smoothing."""

import numpy as np
from numpy.typing import NDArray

ORDER = 4
DISCOUNT = 0.9
"""Fixed, because one that was estimated from each corpus would make a different model of each."""

_BITS = 16

Ids = NDArray[np.uint16]
_Keys = NDArray[np.uint64]


class NgramModel:
    """Made for one target text, whose n-grams are sorted once for all the corpora that it is trained on."""

    def __init__(self, target: Ids, vocabulary_size: int) -> None:
        keys, self._vocabulary_size = _keys(target), vocabulary_size
        self._asked = [np.unique(_last(keys, order), return_inverse=True) for order in range(1, ORDER + 1)]

    def bits(self, training: Ids, seed: int = 0) -> float:
        """What the target costs after training on these tokens. Counting needs no seed."""
        return float(-np.log2(self.probabilities(training)).sum())

    def probabilities(self, training: Ids) -> NDArray[np.float64]:
        """Of each token of the target, given those before it."""
        chance = np.full(len(self._asked[0][1]), 1 / self._vocabulary_size)
        for (asked, places), (seen, counts) in zip(self._asked, _counts(training), strict=True):
            own, left_over = _discounted(asked, seen, counts)
            chance = own[places] + left_over[places] * chance
        return chance


def _keys(tokens: Ids) -> _Keys:
    """The n-gram that ends at each token, with the oldest in the highest bits. Zeros stand before the first."""
    padded = np.concatenate([np.zeros(ORDER - 1, np.uint64), tokens])
    keys = np.zeros(len(tokens), np.uint64)
    for place in range(ORDER):
        keys = keys << _BITS | padded[place : place + len(tokens)]
    return keys


def _last(keys: _Keys, order: int) -> _Keys:
    return keys & np.uint64(2 ** (_BITS * order) - 1)


def _counts(tokens: Ids) -> list[tuple[_Keys, NDArray[np.intp]]]:
    """From the shortest order up. Below the longest, an n-gram counts once for each token that it has followed."""
    counted = [np.unique(_keys(tokens), return_counts=True)]
    for order in range(ORDER - 1, 0, -1):
        counted.append(np.unique(_last(counted[-1][0], order), return_counts=True))
    return counted[::-1]


def _discounted(asked: _Keys, seen: _Keys, counts: NDArray[np.intp]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each n-gram's own probability, and the share that its context leaves to the order below."""
    contexts, wanted = seen >> _BITS, asked >> _BITS
    first, last = (np.searchsorted(contexts, wanted, side) for side in ("left", "right"))
    before = np.concatenate([[0], counts.cumsum()])
    total = (before[last] - before[first]).clip(min=1)
    place = np.searchsorted(seen[:-1], asked)
    own = np.where(seen[place] == asked, counts[place] - DISCOUNT, 0) / total
    return own, np.where(last > first, DISCOUNT * (last - first) / total, 1)
