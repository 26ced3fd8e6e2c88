"""Sees to it that no model is scored on words that it has read."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from techpulse_curation.store import Mask
from techpulse_curation.text.overlap import Hits, OverlapIndex, ngram_table, word_bounds

RUN = 13
"""So many words in a row are a quotation."""
_STOCK_IN_THE_TARGET, _STOCK_IN_A_CRAWL = 3, 20
"""A run that recurs so often, or in so many different texts, is a menu or a stock phrase."""


class Separation(NamedTuple):
    target: pa.Array
    """Without its stock phrases, which would reward a corpus for its boilerplate."""
    overlapping: Mask
    """For each of the other texts, whether it shares a run with what is left of the target."""


def separate(target: pa.Array, batches: Sequence[pa.Array]) -> Separation:
    """A shared footer must not cost a site all its pages, so such a run leaves the target instead."""
    index = OverlapIndex(ngram_table([("target", target.to_pylist())], RUN))
    own, shared, count = index.hits(target), [np.empty((2, 0), np.int64)], 0
    for batch in batches:
        hits = index.hits(batch)
        shared.append(np.unique([hits.ngrams, hits.texts + count], axis=1))
        count += len(batch)
    runs, texts = np.hstack(shared)
    stock = np.union1d(_recurring(own.ngrams, _STOCK_IN_THE_TARGET), _recurring(runs, _STOCK_IN_A_CRAWL))
    return Separation(_without(target, own, stock), np.isin(np.arange(count), texts[~np.isin(runs, stock)]))


def _recurring(runs: NDArray[np.int64], times: int) -> NDArray[np.intp]:
    return np.flatnonzero(np.bincount(runs) >= times)


def _without(target: pa.Array, own: Hits, runs: NDArray[np.intp]) -> pa.Array:
    pieces = pc.split_pattern(target, " ")
    bounds, chosen = word_bounds(pieces.flatten()), np.isin(own.ngrams, runs)
    # A piece goes if some run begins before its end, and stops after its start.
    begun = np.searchsorted(np.sort(own.starts[chosen]), bounds[1:], "left")
    stopped = np.searchsorted(np.sort(own.stops[chosen]), bounds[:-1], "right")
    stays = begun == stopped
    offsets = np.concatenate([[0], stays.cumsum()])[np.asarray(pieces.offsets)]
    left = pa.LargeListArray.from_arrays(offsets, pieces.flatten().filter(stays))
    return pc.binary_join(left, pa.scalar(" ", target.type))
