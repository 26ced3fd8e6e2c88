"""Names, for each new picture, a few better ones of which it may be a copy. Only neighbours in a cell are compared."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from techpulse_curation.core import Work
from techpulse_curation.dedup.clusters import plain_k_means, search_cells
from techpulse_curation.dedup.duplicates import Duplicates, Match, Matches, as_matches
from techpulse_curation.dedup.index import DuplicateIndex
from techpulse_curation.dedup.parts import Nodes
from techpulse_curation.dedup.vectors import Rows, VectorFiles, cosines, on_grid
from techpulse_curation.images.deduped.layers import THUMBNAILS
from techpulse_curation.images.deduped.thumbnails import LEAST_CORRELATION, correlations
from techpulse_curation.images.kinds import PHOTO

_BLOCK_ROWS = 128
_MOST_SCORED = 32
_USUAL_AMONG_GRAPHICS = 0.78  # For DINOv2, to which two different photos have a cosine of about 0.05.

Score = Callable[[Rows, int, NDArray[np.int64]], NDArray[np.float64]]
"""How alike one row is with each of some others. 0 rules a pair out."""


def by_thumbnail(work: Work, index: DuplicateIndex, duplicates: Duplicates) -> Matches:
    return _candidates(work, index, duplicates, THUMBNAILS, _correlation, least_cosine=0.85, most=4)


def by_embedding(work: Work, index: DuplicateIndex, duplicates: Duplicates, files: VectorFiles) -> Matches:
    """To a model, all charts of one style are alike, so more are named."""
    return _candidates(work, index, duplicates, files, _cosine, least_cosine=0.5, most=12)


def _candidates(
    work: Work,
    index: DuplicateIndex,
    duplicates: Duplicates,
    files: VectorFiles,
    score: Score,
    least_cosine: float,
    most: int,
) -> Matches:
    """By picture, and for each with the likeliest first."""
    in_cell = partial(_in_cell, index, files, score, least_cosine, most)
    pairs, rank = search_cells(work, index, files, duplicates.stays, plain_k_means, in_cell)
    pairs = pairs[np.lexsort((rank[pairs["survivor"]], -pairs["similarity"], pairs["node"]))]
    return pairs[np.arange(len(pairs)) - pairs["node"].searchsorted(pairs["node"]) < most]


def _in_cell(
    index: DuplicateIndex, files: VectorFiles, score: Score, least_cosine: float, most: int, cell: Nodes
) -> Matches:
    rows = files.read(index, cell)
    vectors = on_grid(rows["vector"])
    pairs: list[Match] = []
    for start in range(np.count_nonzero(cell < index.first_new), len(cell), _BLOCK_ROWS):
        stop = start + _BLOCK_ROWS
        closeness = vectors[start:stop] @ vectors[:stop].T
        is_close = np.tril(closeness >= least_cosine, k=start - 1)
        for row in np.flatnonzero(is_close.any(axis=1)).tolist():
            rivals = np.flatnonzero(is_close[row])
            rivals = np.sort(rivals[np.argsort(-closeness[row, rivals], kind="stable")[:_MOST_SCORED]])
            scores = score(rows, start + row, rivals)
            best = np.argsort(-scores, kind="stable")[:most]
            pairs += [(cell[start + row], cell[rivals[each]], scores[each]) for each in best if scores[each]]
    return as_matches(pairs)


def _correlation(rows: Rows, row: int, rivals: NDArray[np.int64]) -> NDArray[np.float64]:
    """Rounded, so that among equally good copies the best comes first."""
    found = correlations(rows["thumbnail"][row], rows["thumbnail"][rivals]).max(axis=1).round(4)
    return np.where(found >= LEAST_CORRELATION, found, 0)


def _cosine(rows: Rows, row: int, rivals: NDArray[np.int64]) -> NDArray[np.float64]:
    found = cosines(rows["vector"][rivals], rows["vector"][row])
    return found if rows["group"][row] == PHOTO.encode() else np.where(found >= _USUAL_AMONG_GRAPHICS, found, 0)
