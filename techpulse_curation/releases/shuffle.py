"""The second pass: deals the documents out to their files through the store, a bounded piece at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from techpulse_curation.core import Work
from techpulse_curation.releases.catalog import TRAIN, VALIDATION
from techpulse_curation.store.manifest import Shard
from techpulse_curation.store.rules import Mask
from techpulse_curation.store.schema import with_columns
from techpulse_curation.text.schema import SAMPLES
from techpulse_curation.store.storage import Storage

_LEFT_OUT = -1
_PAYLOADS = ("text", "title", "carried", "messages")


@dataclass(frozen=True)
class Pile:
    """The documents of one data file, or some that are left out. They lie in pieces of scratch files."""

    stem: str | None
    pieces: list[tuple[str, int, int]]

    def read(self, store: Storage) -> pa.Table:
        contents = (store.files.read_ranges(path, [(start, stop)])[0] for path, start, stop in self.pieces)
        options = pa.ipc.IpcReadOptions(use_threads=False)
        table = pa.concat_tables(pa.ipc.open_stream(content, options=options).read_all() for content in contents)
        return table.sort_by("order") if self.stem else table


def deal(
    work: Work, groups: Sequence[Sequence[Shard]], catalog: pa.Table, reasons: Mapping[str, Mask], file_bytes: int
) -> list[Pile]:
    """The piles' rows have the columns of a sample, and `split`, `source`, `order` and `reason`."""
    reason = pa.array(list(reasons)).take(pa.array(np.argmax(list(reasons.values()), axis=0)))
    stems, files = _assign_files(catalog, ~np.any(list(reasons.values()), axis=0), file_bytes)
    split = pa.array([TRAIN, VALIDATION]).take(catalog["held_out"].cast(pa.int8()))
    places = with_columns(catalog.select(["source", "order"]), split=split, reason=reason, file=pa.array(files))

    edges = accumulate((sum(shard.tally.documents_out for shard in group) for group in groups), initial=0)
    jobs = [
        # A slice would be pickled with the whole catalog behind it.
        (f"{work.scratch}/{number:05}.arrows", group, places.take(np.arange(start, stop)))
        for number, (group, (start, stop)) in enumerate(zip(groups, pairwise(edges), strict=True))
    ]
    piles, left_out = [Pile(stem, []) for stem in stems], []
    for (path, _, _), ranges in zip(jobs, work.map(partial(_scatter, work.store), jobs), strict=True):
        for file, (start, stop) in ranges.items():
            if file == _LEFT_OUT:
                left_out.append(Pile(None, [(path, start, stop)]))
            else:
                piles[file].pieces.append((path, start, stop))
    return piles + left_out


def _assign_files(catalog: pa.Table, kept: Mask, file_bytes: int) -> tuple[list[str], NDArray[np.int64]]:
    """The files' names without a suffix, and the number of each row's file among them."""
    stems: list[str] = []
    files = np.full(catalog.num_rows, _LEFT_OUT)
    held_out = np.asarray(catalog["held_out"].fill_null(False))
    shuffled = np.argsort(catalog["order"].to_numpy(), kind="stable")
    for split, members in ((TRAIN, kept & ~held_out), (VALIDATION, kept & held_out)):
        rows = shuffled[members[shuffled]]
        sizes = catalog["bytes"].to_numpy()[rows].astype(np.int64)
        distinct, numbers = np.unique((sizes.cumsum() - sizes) // file_bytes, return_inverse=True)
        files[rows] = len(stems) + numbers
        stems += [f"{split}-{number:05}" for number in range(len(distinct))]
    return stems, files


def _scatter(store: Storage, job: tuple[str, Sequence[Shard], pa.Table]) -> dict[int, tuple[int, int]]:
    """Writes one scratch file, and returns the bytes of it that belong to each data file."""
    path, shards, places = job
    documents = pa.concat_tables(_widened(store.read_table(shard.documents)) for shard in shards)
    documents = with_columns(documents, **{name: places[name] for name in places.column_names}).combine_chunks()
    files = places["file"].to_numpy()
    order = np.argsort(files, kind="stable")
    numbers, starts = np.unique(files[order], return_index=True)
    pieces, ranges, start = [], {}, 0
    for number, rows in zip(numbers.tolist(), np.split(order, starts[1:]), strict=True):
        piece = _widened(documents.drop_columns(_PAYLOADS).take(rows)) if number == _LEFT_OUT else documents.take(rows)
        pieces.append(_serialized(piece))
        ranges[number] = (start, start + len(pieces[-1]))
        start += len(pieces[-1])
    store.files.write(path, b"".join(pieces))
    return ranges


def _serialized(table: pa.Table) -> pa.Buffer:
    sink, options = pa.BufferOutputStream(), pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
    with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
        writer.write_table(table)
    return sink.getvalue()


def _widened(documents: pa.Table) -> pa.Table:
    """With every column of a sample, in one order."""
    count, present = documents.num_rows, {name: documents[name] for name in documents.column_names}
    blanks = {field.name: pa.nulls(count, field.type) for field in SAMPLES}
    return pa.table(blanks | {"model_written": pa.repeat(False, count)} | present)
