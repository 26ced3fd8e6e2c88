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
_SHORT_RUN, _RUNS_IN_A_WINDOW, _WINDOW = 5, 12, 50
"""A copy with every seventh word changed has no quotation, but it has so many short runs within so many words."""
_STOCK_IN_THE_TARGET, _STOCK_IN_A_CRAWL = 3, 20
"""A run that recurs so often, or in so many different texts, is a menu or a stock phrase."""


class Separation(NamedTuple):
    target: pa.Array
    """Without its stock phrases, which would reward a corpus for its boilerplate."""
    overlapping: Mask
    """For each of the other texts, whether it quotes or rewords what is left of the target."""


def separate(target: pa.Array, batches: Sequence[pa.Array]) -> Separation:
    """A shared footer must not cost a site all its pages, so such a run leaves the target instead."""
    items = [("target", target.to_pylist())]
    index = OverlapIndex(pa.concat_tables(ngram_table(items, size) for size in (RUN, _SHORT_RUN)))
    own, (shared, count) = index.hits(target), _hits_in(index, batches)
    once_in_each_text = np.unique(shared.ngrams * count + shared.texts) // max(count, 1)
    stock = np.union1d(_recurring(own.ngrams, _STOCK_IN_THE_TARGET), _recurring(once_in_each_text, _STOCK_IN_A_CRAWL))
    telling = _only(shared, ~np.isin(shared.ngrams, stock))
    copies = np.concatenate([telling.texts[_is_long(telling)], _reworded(_only(telling, ~_is_long(telling)))])
    left = _without(target, _only(own, np.isin(own.ngrams, stock) & _is_long(own)))
    return Separation(left, np.isin(np.arange(count), copies))


def _hits_in(index: OverlapIndex, batches: Sequence[pa.Array]) -> tuple[Hits, int]:
    """With the texts numbered through all batches, and their count."""
    found, count = [np.empty((4, 0), np.int64)], 0
    for batch in batches:
        hits = index.hits(batch)
        found.append(np.array(hits._replace(texts=hits.texts + count)))
        count += len(batch)
    return Hits(*np.hstack(found)), count


def _only(hits: Hits, chosen: Mask) -> Hits:
    return Hits(*(each[chosen] for each in hits))


def _is_long(hits: Hits) -> Mask:
    return np.asarray(hits.stops - hits.starts > _SHORT_RUN)


def _reworded(short: Hits) -> NDArray[np.int64]:
    """The texts in which short runs lie close together. Hits of one size come in the order of their words."""
    first, last = slice(None, 1 - _RUNS_IN_A_WINDOW), slice(_RUNS_IN_A_WINDOW - 1, None)
    is_dense = (short.texts[first] == short.texts[last]) & (short.starts[last] - short.starts[first] < _WINDOW)
    return np.asarray(short.texts[first][is_dense])


def _recurring(runs: NDArray[np.int64], times: int) -> NDArray[np.intp]:
    return np.flatnonzero(np.bincount(runs) >= times)


def _without(target: pa.Array, runs: Hits) -> pa.Array:
    pieces = pc.split_pattern(target, " ")
    bounds = word_bounds(pieces.flatten())
    # A piece goes if some run begins before its end, and stops after its start.
    begun = np.searchsorted(np.sort(runs.starts), bounds[1:], "left")
    stopped = np.searchsorted(np.sort(runs.stops), bounds[:-1], "right")
    stays = begun == stopped
    offsets = np.concatenate([[0], stays.cumsum()])[np.asarray(pieces.offsets)]
    left = pa.LargeListArray.from_arrays(offsets, pieces.flatten().filter(stays))
    return pc.binary_join(left, pa.scalar(" ", target.type))
