"""The first pass: one short row for each candidate, which is all that choosing and shuffling need."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from techpulse_curation.core import Work
from techpulse_curation.hosts import host_of
from techpulse_curation.releases.settings import SYNTHETIC, BlendedSettings
from techpulse_curation.releases.tokenizer import StoredTokenizer
from techpulse_curation.store import Shard, Storage, with_columns
from techpulse_curation.store.schema import SOURCE, with_source
from techpulse_curation.urls import url_key

TRAIN, VALIDATION = "train", "validation"


def survey(work: Work, shards: Sequence[Shard], recipe: BlendedSettings, tokenizer: StoredTokenizer | None) -> pa.Table:
    """The rows are in the order of the shards. A sample's `held_out` is its document's, or null if that is gone."""
    counter = tokenizer if recipe.max_tokens else None
    catalog = pa.concat_tables(work.map(partial(_describe, work.store, recipe, counter), shards))
    if recipe.mixes_in_samples:
        documents = catalog.select(["document", "held_out"]).drop_null()
        sources = pc.index_in(catalog["document"], documents["document"])
        catalog = with_columns(catalog, held_out=documents["held_out"].take(sources))
    return catalog.drop_columns("document")


def _describe(store: Storage, recipe: BlendedSettings, counter: StoredTokenizer | None, shard: Shard) -> pa.Table:
    documents = store.read_table(shard.documents)
    count, ids = documents.num_rows, documents["id"].to_pylist()
    if "model_written" in documents.column_names:
        own = {
            "document": documents["source_id"],
            "host": pa.nulls(count, pa.string()),
            "source": pa.repeat(SYNTHETIC, count),
            "held_out": pa.nulls(count, pa.bool_()),
        }
    else:
        hosts = pa.array(map(host_of, documents["url"].to_pylist()), pa.string())
        shares, names = pa.array(recipe.source_shares, pa.string()), with_source(documents)[SOURCE.name]
        # The narrowest thing that has a share counts: the host, then the named source, and then the crawl.
        by_crawl = pc.and_not(pc.is_in(documents["crawl"], shares), pc.is_in(names, shares))
        own = {
            "document": documents["id"].cast(pa.string()),
            "host": hosts,
            "source": pc.if_else(pc.is_in(hosts, shares), hosts, pc.if_else(by_crawl, documents["crawl"], names)),
            "held_out": _held_out(documents, recipe.validation),
        }
    amounts = np.ones(count, dtype=np.int64)
    if counter:
        encoder = counter.load(store)
        amounts[:] = [len(encoder.encode(text)) for text in documents["text"].to_pylist()]
    return pa.table(
        {
            **own,
            "domain": documents["domain"],
            "quality": documents["quality"],
            "amount": amounts,
            "bytes": pc.binary_length(documents["text"]),
            # Two orders, or else the few that are drawn from a large source would all come first.
            "draw": _hashes(f"draw {recipe.seed} {each}" for each in ids),
            "order": _hashes(f"order {recipe.seed} {each}" for each in ids),
        }
    )


def _held_out(documents: pa.Table, share: float) -> NDArray[np.bool_]:
    """By the page's address, so that its later revisions stay on its side, or else by its text."""
    urls = documents["url"].to_pylist()
    keys = (url_key(url) if url else documents["text"][row].as_py() for row, url in enumerate(urls))
    return (_hashes(keys) >> np.uint64(11)) / 2**53 < share


def _hashes(keys: Iterable[str]) -> NDArray[np.uint64]:
    return np.fromiter((xxh3_64_intdigest(key.encode()) for key in keys), np.uint64)
