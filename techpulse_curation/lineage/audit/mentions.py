"""Finds the terms of all groups in one pass. A term is matched as whole words, and is never a pattern."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from techpulse_curation.lineage.audit.groups import GroupDefinition
from techpulse_curation.lineage.audit.kernels import MIX, Hashes, TokenHashes, tokens_of

_FILTER_BITS = 20


class Occurrences(NamedTuple):
    """Places in `TokenHashes`, and the number of the phrase that begins at each."""

    starts: NDArray[np.int64]
    phrases: NDArray[np.int64]


class Matcher:
    def __init__(self, groups: Sequence[GroupDefinition]) -> None:
        lists = [list(group.phrases()) for group in groups]
        phrases = [phrase for each in lists for phrase in each]
        self._groups = np.repeat(np.arange(len(lists)), np.array([len(each) for each in lists], np.int64))
        self._excepts = np.array([phrase.excepts for phrase in phrases], bool)
        tokens = tokens_of(pa.array([phrase.text for phrase in phrases], pa.string()))
        self._lengths = np.diff(tokens.bounds) - 1
        folded, exact = np.zeros((2, len(phrases)), np.uint64)
        beginnings = [np.empty(0, np.uint64)]
        for place in range(self._lengths.max(initial=0)):
            going = self._lengths > place
            at = tokens.bounds[:-1][going] + place
            folded[going], exact[going] = (
                _longer(folded[going], tokens.folded[at]),
                _longer(exact[going], tokens.exact[at]),
            )
            beginnings.append(folded[going])
        keys = np.where([phrase.exact_case for phrase in phrases], exact, folded)
        self._by_key = np.argsort(keys, kind="stable")
        self._keys = keys[self._by_key]
        self._may_begin = np.zeros(2**_FILTER_BITS, bool)
        self._may_begin[_slots(np.concatenate(beginnings))] = True

    def mentions(self, tokens: TokenHashes) -> NDArray[np.int32]:
        """A row for each text and group that it mentions: their numbers, and that of the phrase that came first."""
        starts, phrases = self._hits(tokens)
        texts, groups = np.searchsorted(tokens.bounds, starts, "right") - 1, self._groups[phrases]
        _, firsts = np.unique(texts << 32 | groups, return_index=True)
        return np.stack([texts, groups, phrases - np.searchsorted(self._groups, groups)], axis=1)[firsts].astype(
            np.int32
        )

    def _hits(self, tokens: TokenHashes) -> Occurrences:
        """In the order of the texts, without those that lie inside an exception of their group."""
        found = [Occurrences(*np.empty((2, 0), np.int64))]
        starts = np.flatnonzero(self._may_begin[_slots(tokens.folded)])
        folded = exact = np.zeros(len(starts), np.uint64)
        for place in range(self._lengths.max(initial=0)):
            following = tokens.folded[starts + place]
            folded, exact = _longer(folded, following), _longer(exact, tokens.exact[starts + place])
            going = self._may_begin[_slots(folded)] & (following != 0)
            starts, folded, exact = starts[going], folded[going], exact[going]
            found += [self._ending(starts, folded), self._ending(starts, exact)]
        starts, phrases = map(np.concatenate, zip(*found, strict=True))
        order = np.lexsort((-self._lengths[phrases], starts))
        return self._without_exceptions(Occurrences(starts[order], phrases[order]))

    def _ending(self, starts: NDArray[np.int64], keys: Hashes) -> Occurrences:
        """Several groups may have the same phrase."""
        first, last = np.searchsorted(self._keys, keys), np.searchsorted(self._keys, keys, "right")
        return Occurrences(np.repeat(starts, last - first), self._by_key[_ranges(first, last - first)])

    def _without_exceptions(self, hits: Occurrences) -> Occurrences:
        lengths, excepts = self._lengths[hits.phrases], self._excepts[hits.phrases]
        places = self._groups[hits.phrases] << 40 | hits.starts
        covered = _ranges(places[excepts], lengths[excepts])
        stays = ~(np.isin(places, covered) & np.isin(places + lengths - 1, covered))
        return Occurrences(hits.starts[stays], hits.phrases[stays])


def _longer(phrases: Hashes, tokens: Hashes) -> Hashes:
    return (phrases ^ (phrases >> np.uint64(29))) * MIX + tokens


def _slots(hashes: Hashes) -> NDArray[np.int64]:
    return (hashes >> np.uint64(64 - _FILTER_BITS)).view(np.int64)


def _ranges(starts: NDArray[np.int64], lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    """All the numbers of each range, end to end."""
    return np.repeat(starts - (lengths.cumsum() - lengths), lengths) + np.arange(lengths.sum())
