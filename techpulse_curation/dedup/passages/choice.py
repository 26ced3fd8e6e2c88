"""Decides which passages go. In order of priority, a document loses what an earlier one has kept."""

from collections.abc import Iterable
from tempfile import TemporaryFile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from techpulse_curation.dedup.parts import Nodes

STRETCHES = pa.schema(
    {
        "node": pa.int64(),
        "id": pa.string(),
        "rank": pa.int32(),
        "total": pa.int64(),
        "start": pa.int64(),
        "words": pa.large_binary(),
        "task": pa.int16(),
    }
)
"""Some of a document's `total` words, from its word `start`, and then a barrier."""

REMOVALS = pa.schema({"node": pa.int64(), "start": pa.int64(), "stop": pa.int64(), "holder": pa.string()})
"""Words that the holder has too. Those of one document ascend by start and stop, and may overlap."""


def choose_removals(tables: Iterable[pa.Table]) -> tuple[pa.Table, Nodes]:
    """The removals, and the documents that they leave empty. A document's stretches follow each other, in order."""
    from techpulse_curation.dedup.passages.kernels import take_repeats  # Only workers need Numba.

    # The words go to a local file, because one component can be much of a crawl.
    with TemporaryFile() as file:
        described = []
        for table in tables:
            file.writelines(table["words"].to_pylist())
            described.append(table.drop_columns("words").append_column("bytes", pc.binary_length(table["words"])))
        file.flush()
        stretches = pa.concat_tables(described).combine_chunks()
        nodes, ranks, totals, sizes = (stretches[name].to_numpy() for name in ("node", "rank", "total", "bytes"))
        offsets = np.append(0, np.cumsum(sizes // 4))
        firsts = np.flatnonzero(np.append(True, np.diff(nodes) != 0))
        order = np.lexsort((nodes[firsts], ranks[firsts]))
        extents = offsets[firsts][order], offsets[np.append(firsts[1:], len(nodes))][order]
        of_earlier_crawls = int(np.count_nonzero(ranks[firsts] < 0))
        repeats = take_repeats(np.asarray(np.memmap(file, np.uint32)), *extents, of_earlier_crawls)

    starts, stops, copies = np.array(repeats, np.int64).reshape(-1, 3).T
    losers, holders = (offsets.searchsorted(places, "right") - 1 for places in (starts, copies))
    shift = stretches["start"].to_numpy()[losers] - offsets[losers]
    nodes, starts, stops = nodes[losers], starts + shift, stops + shift

    is_first = np.diff(nodes, prepend=-1) != 0
    words_gone = stops - np.where(is_first, starts, np.maximum(starts, np.roll(stops, 1)))
    is_emptied = np.add.reduceat(words_gone, np.flatnonzero(is_first)) == totals[losers[is_first]]
    return pa.table([nodes, starts, stops, stretches["id"].take(holders)], schema=REMOVALS), nodes[is_first][is_emptied]
