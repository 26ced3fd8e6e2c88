"""The index that a crawl is deduplicated against: the earlier crawls' segments, and a draft of its own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from techpulse_curation.dedup.catalog import read_catalog
from techpulse_curation.dedup.duplicates import COPY_OF, EMPTIED, REASONS, Duplicates
from techpulse_curation.dedup.parts import Nodes, Part
from techpulse_curation.store import with_columns

# How many documents of earlier crawls a join holds at once.
_JOIN_ROWS = 2_000_000

_DESCRIPTION = pa.schema(
    {"id": pa.string(), "length": pa.int32(), "node": pa.int64(), "crawl": pa.string(), "rank": pa.int32()}
)


@dataclass(frozen=True)
class DuplicateIndex:
    earlier: Sequence[Part]
    new: Sequence[Part]
    preferred: Sequence[str] = ()
    """Sources of the new crawl, best first."""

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
        """The `id`, `length`, `node`, `crawl` and `rank` of each of `nodes`, by node.

        The rank is that of its source, and -1 throughout the earlier crawls.
        """
        tables = []
        for part, rows, _ in self.locate(nodes):
            known = read_catalog(part, ["id", "length", "source"]).take(rows)
            ranks = pc.index_in(known["source"], pa.array(self.preferred, pa.string())).fill_null(len(self.preferred))
            ranks = ranks if part.first_node >= self.first_new else np.full(len(rows), -1, np.int32)
            known = known.drop_columns("source")
            tables.append(with_columns(known, crawl=pa.repeat(part.crawl, len(rows)), rank=ranks))
        return pa.concat_tables(tables) if tables else _DESCRIPTION.empty_table()

    def findings(self, duplicates: Duplicates) -> pa.Table:
        """For each document of the new crawl, the number of its reason and the ledger's evidence."""
        is_copy, is_emptied = duplicates.survivor >= 0, duplicates.reason == REASONS.index(EMPTIED)
        survivors = np.unique(duplicates.survivor[is_copy])
        named = self.describe(survivors).take(pa.array(survivors.searchsorted(duplicates.survivor), mask=~is_copy))
        elsewhere = pc.if_else(duplicates.survivor < self.first_new, named["crawl"], None)
        columns = {
            "reason": duplicates.reason,
            "duplicate_of": pc.if_else(is_emptied, None, named["id"]),
            "similarity": pa.array(duplicates.similarity, mask=is_emptied | ~is_copy),
            "detail": pc.if_else(
                is_emptied,
                pc.binary_join_element_wise(COPY_OF, named["id"], ""),
                pc.binary_join_element_wise("the survivor is in crawl", elsewhere, " "),
            ),
        }
        return pa.table(columns).combine_chunks()

    def by_priority(self, nodes: Nodes) -> Nodes:
        """Sorts by the claim to survive: the earliest crawl's, the best source's, the longest, the lowest id."""
        crawl_starts = [next(parts).first_node for _, parts in groupby((*self.earlier, *self.new), attrgetter("crawl"))]
        ascending = np.sort(nodes)
        by_crawl = map(self.describe, np.split(ascending, np.searchsorted(ascending, crawl_starts[1:])))
        order = [("rank", "ascending"), ("length", "descending"), ("id", "ascending")]
        return np.concatenate([table["node"].take(pc.sort_indices(table, order)).to_numpy() for table in by_crawl])
