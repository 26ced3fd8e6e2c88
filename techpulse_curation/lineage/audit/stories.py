"""Copies of one story share their fate, so a test must count them once."""

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_128_digest

from techpulse_curation.lineage.audit.census import Census, Rows
from techpulse_curation.lineage.audit.reading import Reading
from techpulse_curation.pipelines import pipeline_of
from techpulse_curation.store import Manifest

_MOST_DIFFERENT_BITS = 9  # A Jaccard index of about 0.85.
_TURNS = (0, 16, 32, 48)


def stories_in(census: Census, reading: Reading) -> Rows:
    rows, sketches = census.rows_of(reading.keys), np.zeros((len(census), 2), np.uint64)
    sketches[rows[rows >= 0]] = reading.sketches[rows >= 0]
    return stories_of(sketches)


def stories_by_content(census: Census, holder: Manifest) -> Rows:
    """For a medium without texts, whose different documents may well have one caption."""
    sketches, contents = np.zeros((len(census), 2), np.uint64), pipeline_of(holder.origin.asset).contents
    for rows, documents in map(census.found, census.store.documents(holder)):
        hashes = (xxh3_128_digest(forms[0].encode()) if forms else bytes(16) for forms in contents(documents))
        sketches[rows] = np.frombuffer(b"".join(hashes), np.uint64).reshape(-1, 2)
    return stories_of(sketches)


def stories_of(sketches: NDArray[np.uint64]) -> Rows:
    """For each document, the lowest row among its copies and near copies. One without a sketch has none.

    Sketches that are alike lie side by side in at least one of several sortings, each by other bits first.
    """
    rows = np.flatnonzero(sketches.any(axis=1)).astype(np.int32)
    pairs = []
    for half in sketches[rows].T:
        for turn in map(np.uint64, _TURNS):
            ordered = rows[np.argsort(half << turn | half >> (np.uint64(64) - turn), kind="stable")]
            different = np.bitwise_count(sketches[ordered[:-1]] ^ sketches[ordered[1:]]).sum(axis=1)
            pairs.append(np.array([ordered[:-1], ordered[1:]])[:, different <= _MOST_DIFFERENT_BITS])
    linked, stories = np.concatenate(pairs, axis=1), np.arange(len(sketches), dtype=np.int32)
    while ((ends := stories[linked])[0] != ends[1]).any():
        np.minimum.at(stories, ends.max(axis=0), ends.min(axis=0))
        stories = stories[stories]
    return stories
