"""Near duplicates: buckets band by band, then components, and then a verified choice within each component."""

from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from techpulse_curation.core import Work
from techpulse_curation.dedup.buckets import bands, find_buckets
from techpulse_curation.dedup.duplicates import Matches, as_matches
from techpulse_curation.dedup.index import DuplicateIndex
from techpulse_curation.dedup.tables import components, frame_library
from techpulse_curation.engine.passes import Group, group_by
from techpulse_curation.store import Device, Mask, Storage, StoredFile

_NODES_PER_TASK = 10_000


def find_near_duplicates(
    work: Work, index: DuplicateIndex, undecided: Mask, threshold: float, device: Device
) -> Matches:
    hashes = bands(threshold)
    files = work.map(partial(_store_buckets, work.store, work.scratch, index, undecided, device), hashes)
    frames = frame_library(device)
    edges = frames.concat([_edges(work.store.read_table(file), frames) for file in files], ignore_index=True)
    if not len(edges):
        return as_matches([])

    # A task gets whole components, so that no bucket spans two tasks.
    nodes, labels = components(edges, device)
    ranks = np.argsort(index.by_priority(nodes))
    places = work.store.put_table(
        f"{work.scratch}/places",
        pa.table({"node": nodes, "rank": ranks, "task": labels % (len(nodes) // _NODES_PER_TASK + 2)}),
    )
    groups = group_by(
        work, "components", [partial(_placed, work.store, places, *each) for each in enumerate(files)], "task"
    )
    return np.concatenate(work.map(partial(_resolve, index, len(hashes), threshold), list(groups.values())))


def _store_buckets(
    store: Storage, folder: str, index: DuplicateIndex, undecided: Mask, device: Device, band: range
) -> StoredFile:
    nodes, leaders = find_buckets(index, band, undecided, device)
    return store.put_table(f"{folder}/buckets/{band.start:03}", pa.table({"node": nodes, "leader": leaders}))


def _edges(buckets: pa.Table, frames: Any) -> Any:
    nodes, leaders = (column.to_numpy() for column in buckets.columns)
    return frames.DataFrame({"node": nodes[nodes != leaders], "leader": leaders[nodes != leaders]})


def _placed(store: Storage, places: StoredFile, band: int, file: StoredFile) -> pa.Table:
    buckets, known = store.read_table(file), store.read_table(places)
    rows = known.take(pc.index_in(buckets["node"], known["node"])).append_column("leader", buckets["leader"])
    return rows.append_column("band", [np.full(len(rows), band, np.int16)]).drop_null()


def _resolve(index: DuplicateIndex, band_count: int, threshold: float, group: Group) -> Matches:
    from techpulse_curation.dedup.survivors import choose_survivors  # Only workers need Numba, which is slow to import.

    table = group.read()
    nodes, ranks, leaders, numbers = (table[name].to_numpy() for name in ("node", "rank", "leader", "band"))
    _, firsts, rows = np.unique(ranks, return_index=True, return_inverse=True)
    buckets = np.full((len(firsts), band_count), -1, dtype=np.int64)
    buckets[rows, numbers] = leaders * band_count + numbers
    return as_matches(choose_survivors(index, nodes[firsts], buckets, threshold))
