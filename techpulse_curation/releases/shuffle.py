"""The second pass: deals the documents out to their files through the store, a bounded piece at a time."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import accumulate, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from techpulse_curation.core import Work
from techpulse_curation.engine.passes import Group, group_by
from techpulse_curation.releases.catalog import TRAIN, VALIDATION
from techpulse_curation.releases.settings import SYNTHETIC
from techpulse_curation.store import Mask, Shard, Storage, with_columns
from techpulse_curation.store.schema import SOURCE, with_source
from techpulse_curation.text.schema import SAMPLES

_LEFT_OUT = -1
_PAYLOADS = ("text", "title", "carried", "messages")


def deal(
    work: Work, groups: Sequence[Sequence[Shard]], catalog: pa.Table, reasons: Mapping[str, Mask], file_bytes: int
) -> list[tuple[str | None, Group]]:
    """Each data file's name with its documents, and then without a name, those that are left out.

    The rows have the columns of a sample, and `source`, `split`, `counts_towards`, `order` and `reason`.
    """
    reason = pa.array(list(reasons)).take(pa.array(np.argmax(list(reasons.values()), axis=0)))
    stems, files = _assign_files(catalog, ~np.any(list(reasons.values()), axis=0), file_bytes)
    split = pa.array([TRAIN, VALIDATION]).take(catalog["held_out"].cast(pa.int8()))
    places = pa.table(
        {
            "counts_towards": catalog["source"],
            "order": catalog["order"],
            "split": split,
            "reason": reason,
            "file": files,
        }
    )

    edges = accumulate((sum(shard.tally.documents_out for shard in group) for group in groups), initial=0)
    tables = [
        # A slice would be pickled with the whole catalog behind it.
        partial(_placed, work.store, group, places.take(np.arange(start, stop)), len(stems) + number)
        for number, (group, (start, stop)) in enumerate(zip(groups, pairwise(edges), strict=True))
    ]
    dealt = group_by(work, "files", tables, "file").items()
    return [(stems[number] if number < len(stems) else None, group) for number, group in dealt]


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


def _placed(store: Storage, shards: Sequence[Shard], places: pa.Table, number_if_left_out: int) -> pa.Table:
    """Those that are left out go on without their texts, in a group for each task."""
    documents = pa.concat_tables(_widened(store.read_table(shard.documents)) for shard in shards)
    left_out = pc.equal(places["file"], _LEFT_OUT)
    staying = pa.array(np.arange(len(places)), mask=np.asarray(left_out))
    columns = {name: documents[name].take(staying) for name in _PAYLOADS if staying.null_count}
    columns |= {name: places[name] for name in places.column_names}
    return with_columns(documents, **columns | {"file": pc.if_else(left_out, number_if_left_out, places["file"])})


def _widened(documents: pa.Table) -> pa.Table:
    """With every column of a sample, in one order."""
    count, present = documents.num_rows, {name: documents[name] for name in documents.column_names}
    blanks = {field.name: pa.nulls(count, field.type) for field in SAMPLES}
    source = pa.repeat(SYNTHETIC, count) if "model_written" in present else with_source(documents)[SOURCE.name]
    return pa.table(blanks | {"model_written": pa.repeat(False, count)} | present | {SOURCE.name: source})
