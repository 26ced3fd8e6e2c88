"""The index that a crawl is deduplicated against: the earlier crawls' segments, and a draft of its own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from operator import attrgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from techpulse_curation.dedup.catalog import read_catalog
from techpulse_curation.dedup.parts import Layer, Nodes, Part
from techpulse_curation.core import Work
from techpulse_curation.store.manifest import Manifest, Shard, StoredFile
from techpulse_curation.store.rules import Mask
from techpulse_curation.store.storage import Storage

# How many documents of earlier crawls a join holds at once.
_JOIN_ROWS = 2_000_000

_DESCRIPTION = pa.schema({"id": pa.string(), "length": pa.int32(), "node": pa.int64(), "crawl": pa.string()})


@dataclass(frozen=True)
class DuplicateIndex:
    earlier: Sequence[Part]
    new: Sequence[Part]

    @property
    def first_new(self) -> int:
        """Nodes below this one are survivors of earlier crawls, and always stay."""
        return self.new[0].first_node

    @property
    def new_nodes(self) -> Nodes:
        return np.arange(self.first_new, self.size)

    @property
    def size(self) -> int:
        return self.new[-1].first_node + self.new[-1].rows

    def earlier_in_groups(self) -> list[list[Part]]:
        """The earlier parts, in groups that are small enough to join."""
        groups: dict[int, list[Part]] = {}
        for part in self.earlier:
            groups.setdefault(part.first_node // _JOIN_ROWS, []).append(part)
        return list(groups.values())

    def locate(self, nodes: Nodes) -> Iterator[tuple[Part, NDArray[np.int64], NDArray[np.int64]]]:
        """Each part that holds some of `nodes`, with their rows in it, ascending, and their places in `nodes`."""
        order = np.argsort(nodes)
        ascending = nodes[order]
        for part in (*self.earlier, *self.new):
            start, stop = np.searchsorted(ascending, [part.first_node, part.first_node + part.rows])
            if start < stop:
                yield part, ascending[start:stop] - part.first_node, order[start:stop]

    def describe(self, nodes: Nodes) -> pa.Table:
        """The `id`, `length`, `node` and `crawl` of each of `nodes`, by node."""
        tables = [
            read_catalog(part, ["id", "length"]).take(rows).append_column("crawl", pa.repeat(part.crawl, len(rows)))
            for part, rows, _ in self.locate(nodes)
        ]
        return pa.concat_tables(tables) if tables else _DESCRIPTION.empty_table()

    def by_priority(self, nodes: Nodes) -> Nodes:
        """Sorts by the claim to survive: the earliest crawl's, then the longest, then the lowest id."""
        crawl_starts = [next(parts).first_node for _, parts in groupby((*self.earlier, *self.new), attrgetter("crawl"))]
        ascending = np.sort(nodes)
        by_crawl = map(self.describe, np.split(ascending, np.searchsorted(ascending, crawl_starts[1:])))
        order = [("length", "descending"), ("id", "ascending")]
        return np.concatenate([table["node"].take(pc.sort_indices(table, order)).to_numpy() for table in by_crawl])


def build_index(work: Work, earlier: Sequence[Manifest], layers: Sequence[Layer]) -> DuplicateIndex:
    """Builds, in scratch, the new crawl's files and any that an earlier segment lacks or made with other settings."""
    sources = [(manifest.origin.crawl, shard) for manifest in earlier for shard in manifest.filled_shards]
    sources += [(work.origin.crawl, shard) for shard in work.shards]
    sizes: dict[str, int] = {}
    for folder in (work.scratch, *(_segment_folder(manifest.folder) for manifest in earlier)):
        sizes |= work.store.files.sizes(folder)

    parts, jobs, first_node = [], [], 0
    for crawl, shard in sources:
        whole = [file.path for file in shard.attachments if sizes.get(file.path) == file.size]
        draft = f"{work.scratch}/{shard.documents.sha256[:16]}"
        paths = {
            layer.suffix: next((path for path in whole if path.endswith(layer.suffix)), f"{draft}.{layer.suffix}")
            for layer in layers
        }
        parts.append(Part(work.store, crawl, first_node, shard.tally.documents_out, paths))
        first_node += shard.tally.documents_out
        if missing := [(layer, path) for layer in layers if not sizes.get(path := paths[layer.suffix])]:
            jobs.append((shard, missing))
    work.map(partial(_build_files, work.store), jobs)
    return DuplicateIndex(earlier=parts[: -len(work.shards)], new=parts[-len(work.shards) :])


def write_segment(part: Part, keep: Mask, layers: Sequence[Layer], folder: str) -> tuple[StoredFile, ...]:
    """Stores the survivors' share of a draft part, for later crawls."""
    stem = f"{_segment_folder(folder)}/{part.first_node:012}"
    return tuple(
        part.store.put(f"{stem}.{layer.suffix}", layer.select(part.read(layer.suffix), keep))
        for layer in layers
        if keep.any()
    )


def _segment_folder(version_folder: str) -> str:
    return f"{version_folder}/segment"


def _build_files(store: Storage, job: tuple[Shard, Sequence[tuple[Layer, str]]]) -> None:
    shard, missing = job
    documents = store.read_table(shard.documents, ["id", "text", "language"])
    for layer, path in missing:
        store.files.write(path, layer.build(documents))
