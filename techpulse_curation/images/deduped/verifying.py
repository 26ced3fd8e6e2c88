"""Decides who stays. A picture goes only once its pixels have been compared with those of a picture that stays."""

from contextlib import suppress
from functools import partial
from itertools import groupby
from operator import itemgetter

import numpy as np

from techpulse_curation.core import Work
from techpulse_curation.dedup.duplicates import Match, Matches, as_matches
from techpulse_curation.dedup.index import DuplicateIndex
from techpulse_curation.dedup.parts import Nodes
from techpulse_curation.engine.isolation import Isolated, StepFailure
from techpulse_curation.images.deduped.layers import THUMBNAILS
from techpulse_curation.store import Storage

_PAIRS_IN_A_TASK = 128
_ROUNDS = 4


def verified(work: Work, index: DuplicateIndex, candidates: Matches, *, aligns: bool) -> Matches:
    """For each picture, the first of its candidates that shows the same. They come grouped by picture."""
    starts = np.unique(candidates["node"].searchsorted(candidates["node"][::_PAIRS_IN_A_TASK]))
    found = work.map(partial(_first_matches, work.store, index, aligns), np.split(candidates, starts)[1:])
    return np.concatenate([as_matches([]), *found])


def with_survivors(work: Work, index: DuplicateIndex, matches: Matches, *, aligns: bool) -> Matches:
    """A copy of a copy is compared with the survivor as well, or a slow change could carry off a whole series."""
    matches = np.sort(matches)
    for _ in range(_ROUNDS):
        second_hand = np.flatnonzero(np.isin(matches["survivor"], matches["node"]))
        if not len(second_hand):
            break
        asked = matches[second_hand]
        asked["survivor"] = _ends_of_chains(matches)[second_hand]
        passed = verified(work, index, asked, aligns=aligns)
        matches[matches["node"].searchsorted(passed["node"])] = passed
        # Of a chain that has failed, the best now stays, and the next round tries the others against that.
        failed = np.setdiff1d(asked["node"], passed["node"])
        matches = matches[~np.isin(matches["node"], failed) | np.isin(matches["survivor"], failed)]
    return matches[~np.isin(matches["survivor"], matches["node"])]


def _ends_of_chains(matches: Matches) -> Nodes:
    ends = matches["survivor"].copy()
    while (goes := np.isin(ends, matches["node"])).any():
        ends[goes] = ends[matches["node"].searchsorted(ends[goes])]
    return ends


def _first_matches(store: Storage, index: DuplicateIndex, aligns: bool, pairs: Matches) -> Matches:
    from techpulse_curation.images.deduped.files import similarity

    nodes = np.union1d(pairs["node"], pairs["survivor"])
    rows = dict(zip(nodes.tolist(), THUMBNAILS.read(index, nodes), strict=True))
    compare, matches = Isolated("the comparison", similarity), list[Match]()
    for node, candidates in groupby(pairs.tolist(), key=itemgetter(0)):
        for _, rival, _ in candidates:
            contents = (store.read_payload({"sha256": rows[each]["sha256"].decode()}) for each in (rival, node))
            with suppress(StepFailure):  # What cannot be compared is no copy.
                if found := compare(*contents, bool(rows[node]["is_photo"] and rows[rival]["is_photo"]), aligns):
                    matches.append((node, rival, found))
                    break
    return as_matches(matches)
