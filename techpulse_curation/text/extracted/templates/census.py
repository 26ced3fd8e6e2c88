"""The pass over the whole crawl: brings each host's sampled pages together, and stores what recurs in them."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from techpulse_curation.core import Work
from techpulse_curation.store.manifest import StoredFile
from techpulse_curation.store.storage import Storage
from techpulse_curation.text.extracted.drafts import Draft, PageReader
from techpulse_curation.text.extracted.recipe import ExtractedRecipe
from techpulse_curation.text.extracted.templates.sampling import Listing, choose_sample, list_pages

TASK_BYTES = 32 * 2**20
"""About the most sampled text that one task holds."""
_FEWEST_TASKS = 8


def write_and_list(recipe: ExtractedRecipe, read_page: PageReader, draft: Draft) -> Listing:
    return list_pages(draft.write(recipe, read_page))


def find_templates(work: Work, drafts: Sequence[Draft], listings: Sequence[Listing]) -> StoredFile | None:
    """One table for all hosts, sorted by fingerprint, or None if no host has a template."""
    sample = choose_sample(listings)
    if not len(sample):
        return None

    # Some tasks read neighbouring shards and deal the texts into buckets of whole hosts. Others then take a bucket.
    pages = pa.table({name: sample[name].copy() for name in ("host", "checksum", "shard", "row")})
    pages = pages.append_column("bucket", [_groups(sample["host"], sample["size"])])
    readers = _groups(sample["shard"], sample["size"])
    batches = [pages.filter(readers == reader) for reader in np.unique(readers)]
    jobs = [(batch, {shard: drafts[shard] for shard in batch["shard"].unique().to_pylist()}) for batch in batches]
    dealt = work.map(partial(_deal, work.store, f"{work.scratch}/samples"), jobs)
    buckets = [[files[bucket] for files in dealt if bucket in files] for bucket in sorted(set().union(*dealt))]

    templates = pa.concat_tables(work.map(partial(_learn, work.store), buckets)).sort_by("fingerprint")
    return work.store.put_table(f"{work.scratch}/templates", templates) if templates.num_rows else None


def _groups(keys: NDArray[np.integer], sizes: NDArray[np.integer]) -> NDArray[np.int64]:
    """Numbers groups of about the same size, and keeps equal keys together."""
    _, key_numbers = np.unique(keys, return_inverse=True)
    group_bytes = min(TASK_BYTES, sizes.sum() / _FEWEST_TASKS)
    return (np.bincount(key_numbers, sizes).cumsum() // group_bytes).astype(np.int64)[key_numbers]


def _deal(store: Storage, folder: str, job: tuple[pa.Table, dict[int, Draft]]) -> dict[int, StoredFile]:
    pages, drafts = job
    parts = []
    for shard, draft in drafts.items():
        part = pages.filter(np.asarray(pages["shard"]) == shard)
        parts.append(part.append_column("text", draft.read()["text"].take(part["row"])))
    texts = pa.concat_tables(parts)
    buckets = np.asarray(texts["bucket"])
    return {
        bucket: store.put_table(f"{folder}/{bucket:05}", texts.filter(buckets == bucket))
        for bucket in np.unique(buckets).tolist()
    }


def _learn(store: Storage, files: list[StoredFile]) -> pa.Table:
    from techpulse_curation.text.extracted.templates.learning import learn_template

    pages = pa.concat_tables(map(store.read_table, files)).sort_by([("host", "ascending"), ("checksum", "ascending")])
    hosts, firsts = np.unique(np.asarray(pages["host"]), return_index=True)
    bounds = pairwise([*firsts, pages.num_rows])
    return pa.concat_tables(
        learn_template(pages["text"][start:end], host) for host, (start, end) in zip(hosts, bounds, strict=True)
    )
