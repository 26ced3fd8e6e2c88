"""The pass over the whole crawl: brings each host's sampled pages together, and stores what recurs in them."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from techpulse_curation.core import Batch, Task, Work
from techpulse_curation.engine.passes import Group, group_by, spill
from techpulse_curation.hosts import host_of
from techpulse_curation.store import Storage, StoredFile, with_columns
from techpulse_curation.text.extracted.templates.sampling import Listing, choose_sample, list_pages

TASK_BYTES = 32 * 2**20
"""About the most sampled text that one task holds."""
_FEWEST_TASKS = 8


def find_templates(work: Work, tasks: Sequence[Task]) -> tuple[Sequence[Task], StoredFile | None]:
    """The tasks to go on with, and one table for all hosts, sorted by fingerprint. None if no host has a template."""
    tasks, listings = spill(work, "texts", tasks, _list)
    sample = choose_sample(listings)
    if not len(sample):
        return tasks, None

    # Some tasks read neighbouring shards and deal the texts into buckets of whole hosts. Others then take a bucket.
    pages = pa.table({name: sample[name].copy() for name in ("host", "checksum", "shard", "row")})
    pages = pages.append_column("bucket", [_groups(sample["host"], sample["size"])])
    readers = _groups(sample["shard"], sample["size"])
    batches = [pages.filter(readers == reader) for reader in np.unique(readers)]
    tables = [
        partial(_texts, each, {shard: tasks[shard] for shard in each["shard"].unique().to_pylist()}) for each in batches
    ]
    buckets = group_by(work, "samples", tables, "bucket")
    templates = pa.concat_tables(work.map(_learn, list(buckets.values()))).sort_by("fingerprint")
    return tasks, work.store.put_table(f"{work.scratch}/templates", templates) if templates.num_rows else None


def without_templates(store: Storage, templates: StoredFile, batch: Batch) -> Batch:
    from techpulse_curation.text.extracted.templates.removal import load_templates, remove_templates

    texts, removed = remove_templates(_with_hosts(batch), load_templates(store, templates))
    return batch.adding({"text": texts}, edits={"template": removed})


def _with_hosts(batch: Batch) -> pa.Table:
    return with_columns(batch.documents, host=pa.array(map(host_of, batch.documents["url"].to_pylist()), pa.string()))


def _list(batch: Batch) -> Listing:
    return list_pages(_with_hosts(batch))


def _groups(keys: NDArray[np.integer], sizes: NDArray[np.integer]) -> NDArray[np.int64]:
    """Numbers groups of about the same size, and keeps equal keys together."""
    _, key_numbers = np.unique(keys, return_inverse=True)
    group_bytes = min(TASK_BYTES, sizes.sum() / _FEWEST_TASKS)
    return (np.bincount(key_numbers, sizes).cumsum() // group_bytes).astype(np.int64)[key_numbers]


def _texts(pages: pa.Table, tasks: dict[int, Task]) -> pa.Table:
    parts = []
    for shard, task in tasks.items():
        (batch,), part = task(), pages.filter(np.asarray(pages["shard"]) == shard)
        parts.append(part.append_column("text", batch.documents["text"].take(part["row"])))
    return pa.concat_tables(parts)


def _learn(bucket: Group) -> pa.Table:
    from techpulse_curation.text.extracted.templates.learning import learn_template

    pages = bucket.read().sort_by([("host", "ascending"), ("checksum", "ascending")])
    hosts, firsts = np.unique(np.asarray(pages["host"]), return_index=True)
    bounds = pairwise([*firsts, pages.num_rows])
    return pa.concat_tables(
        learn_template(pages["text"][start:end], host) for host, (start, end) in zip(hosts, bounds, strict=True)
    )
