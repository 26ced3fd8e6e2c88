"""The index that a crawl is deduplicated against: the earlier crawls' segments, and a draft of its own."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from operator import attrgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from techpulse_curation.core import Work
from techpulse_curation.dedup.catalog import read_catalog
from techpulse_curation.dedup.duplicates import Duplicates
from techpulse_curation.dedup.parts import Layer, Nodes, Part
from techpulse_curation.store import Manifest, Mask, Shard, Storage, StoredFile, with_columns
from techpulse_curation.store.buffers import Texts

# How many documents of earlier crawls a join holds at once.
_JOIN_ROWS = 2_000_000

Compared = Callable[[Texts], Texts]
"""Gives what is compared of each text. With another one, every layer needs another suffix."""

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

    def findings(self, duplicates: Duplicates) -> pa.Table:
        """For each document of the new crawl, the number of its reason and the ledger's evidence."""
        stays = duplicates.stays
        survivors = np.unique(duplicates.survivor[~stays])
        named = self.describe(survivors).take(pa.array(np.searchsorted(survivors, duplicates.survivor), mask=stays))
        elsewhere = pc.if_else(duplicates.survivor < self.first_new, named["crawl"], None)
        columns = {
            "reason": duplicates.reason,
            "duplicate_of": named["id"],
            "similarity": pa.array(duplicates.similarity, mask=stays),
            "detail": pc.binary_join_element_wise("the survivor is in crawl", elsewhere, " "),
        }
        return pa.table(columns).combine_chunks()

    def by_priority(self, nodes: Nodes) -> Nodes:
        """Sorts by the claim to survive: the earliest crawl's, then the longest, then the lowest id."""
        crawl_starts = [next(parts).first_node for _, parts in groupby((*self.earlier, *self.new), attrgetter("crawl"))]
        ascending = np.sort(nodes)
        by_crawl = map(self.describe, np.split(ascending, np.searchsorted(ascending, crawl_starts[1:])))
        order = [("length", "descending"), ("id", "ascending")]
        return np.concatenate([table["node"].take(pc.sort_indices(table, order)).to_numpy() for table in by_crawl])


def build_index(work: Work, earlier: Sequence[Manifest], layers: Sequence[Layer], compared: Compared) -> DuplicateIndex:
    """Builds, in scratch, the new crawl's files and any that an earlier segment lacks or made with other settings."""
    sources: list[tuple[str, Sequence[Shard]]] = [
        (manifest.origin.crawl, [shard]) for manifest in earlier for shard in manifest.filled_shards
    ]
    sources += [(work.origin.crawl, group) for group in work.groups]
    sizes: dict[str, int] = {}
    for folder in (work.scratch, *(_segment_folder(manifest.folder) for manifest in earlier)):
        sizes |= work.store.files.sizes(folder)

    parts, jobs, first_node = [], [], 0
    for crawl, shards in sources:
        rows = sum(shard.tally.documents_out for shard in shards)
        whole = [file.path for shard in shards for file in shard.attachments if sizes.get(file.path) == file.size]
        draft = f"{work.scratch}/{shards[0].documents.sha256[:16]}"
        paths = {
            layer.suffix: next((path for path in whole if path.endswith(layer.suffix)), f"{draft}.{layer.suffix}")
            for layer in layers
        }
        parts.append(Part(work.store, crawl, first_node, rows, paths))
        first_node += rows
        if missing := [(layer, path) for layer in layers if not sizes.get(path := paths[layer.suffix])]:
            jobs.append((shards, missing))
    work.map(partial(_build_files, work.store, compared), jobs)
    return DuplicateIndex(earlier=parts[: -len(work.groups)], new=parts[-len(work.groups) :])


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


def _build_files(store: Storage, compared: Compared, job: tuple[Sequence[Shard], Sequence[tuple[Layer, str]]]) -> None:
    shards, missing = job
    documents = pa.concat_tables(store.read_table(each.documents, ["id", "text", "language"]) for each in shards)
    documents = with_columns(documents, text=compared(documents["text"]))
    for layer, path in missing:
        store.files.write(path, layer.build(documents))
