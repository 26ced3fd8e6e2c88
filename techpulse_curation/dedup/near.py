"""Near duplicates: buckets band by band, then components, and then a verified choice within each component."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from techpulse_curation.dedup.buckets import Buckets, bands, find_buckets
from techpulse_curation.dedup.duplicates import Matches, as_matches
from techpulse_curation.dedup.index import DuplicateIndex
from techpulse_curation.dedup.parts import Nodes
from techpulse_curation.dedup.tables import components, frame_library
from techpulse_curation.core import Work
from techpulse_curation.store.manifest import Device
from techpulse_curation.store.rules import Mask
from techpulse_curation.store.storage import Storage

_NODES_PER_TASK = 10_000
# Each task reads every band's buckets, so their number must not grow with the crawl.
_MOST_TASKS = 32


@dataclass(frozen=True)
class _SpilledBand:
    store: Storage
    path: str
    hashes: range

    def fill(self, index: DuplicateIndex, undecided: Mask, device: Device) -> None:
        self.store.files.write(self.path, find_buckets(index, self.hashes, undecided, device).tobytes())

    def read(self) -> Buckets:
        return np.frombuffer(self.store.files.read(self.path), dtype=np.int64).reshape(2, -1)


def find_near_duplicates(
    work: Work, index: DuplicateIndex, undecided: Mask, threshold: float, device: Device
) -> Matches:
    spilled = [_SpilledBand(work.store, f"{work.scratch}/buckets/{band.start:03}", band) for band in bands(threshold)]
    work.map(partial(_SpilledBand.fill, index=index, undecided=undecided, device=device), spilled)
    found = work.map(partial(_resolve, index, spilled, threshold), _independent_groups(index, spilled, device))
    return np.concatenate([as_matches([]), *found])


def _independent_groups(index: DuplicateIndex, spilled: Sequence[_SpilledBand], device: Device) -> list[Nodes]:
    """Whole components, so that no bucket spans two groups. Each group is sorted by priority."""
    frames = frame_library(device)
    edges = frames.DataFrame({"node": np.empty(0, np.int64), "leader": np.empty(0, np.int64)})
    for band in spilled:
        nodes, leaders = band.read()
        follows = nodes != leaders
        more = frames.DataFrame({"node": nodes[follows], "leader": leaders[follows]})
        edges = frames.concat([edges, more], ignore_index=True)
    if not len(edges):
        return []
    nodes, labels = components(edges, device)
    ranked = index.by_priority(nodes)
    groups = labels[np.searchsorted(nodes, ranked)] % min(len(nodes) // _NODES_PER_TASK + 2, _MOST_TASKS)
    return [ranked[groups == group] for group in np.unique(groups)]


def _resolve(index: DuplicateIndex, spilled: Sequence[_SpilledBand], threshold: float, nodes: Nodes) -> Matches:
    # Only workers need Numba, which is slow to import.
    from techpulse_curation.dedup.survivors import choose_survivors

    places = np.full(index.size, -1, dtype=np.int32)
    places[nodes] = np.arange(len(nodes))
    buckets = np.full((len(nodes), len(spilled)), -1, dtype=np.int64)
    for number, band in enumerate(spilled):
        members, leaders = band.read()
        rows = places[members]
        buckets[rows[rows >= 0], number] = leaders[rows >= 0] * len(spilled) + number
    return as_matches(choose_survivors(index, nodes, buckets, threshold))
