"""Runs `deduped` alone on given or generated texts, for the deduplication benchmarks."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import pyarrow as pa

from techpulse_curation.core import Batch
from techpulse_curation.engine.runner import Runner
from techpulse_curation.engine.workers import Workers
from techpulse_curation.store import Device, Manifest, Storage
from techpulse_curation.store.schema import document_id
from techpulse_curation.text.schema import TEXT
from techpulse_curation_tests.support import commit, job

MakeTexts = Callable[[range], pa.Array | Sequence[str]]


def _shard(crawl: str, make_texts: MakeTexts, rows: range) -> Iterator[Batch]:
    columns = {field.name: pa.nulls(len(rows), field.type) for field in TEXT} | {
        "id": [document_id(crawl, "", str(row)) for row in rows],
        "crawl": pa.repeat(crawl, len(rows)),
        "language": pa.repeat("en", len(rows)),
        "text": make_texts(rows),
    }
    yield Batch(pa.table(columns))


def store_crawl(store: Storage, crawl: str, count: int, make_texts: MakeTexts, shard_rows: int = 8000) -> None:
    shards = [range(start, min(start + shard_rows, count)) for start in range(0, count, shard_rows)]
    commit(store, "extracted", crawl, TEXT, [partial(_shard, crawl, make_texts, rows) for rows in shards])


def deduplicate(store: Storage, crawl: str, device: Device = "cpu", **recipe: Any) -> Manifest:
    """In this process, so that its CPU time and memory are the whole cost."""
    return Runner(Workers(1), device).run(job("deduped", store, crawl, **recipe)).manifest


def survivors_of(store: Storage, manifest: Manifest) -> dict[int, int]:
    """For each dropped document of a lone crawl, by its row, the row that stays in its place."""
    ledger = pa.concat_tables(store.ledgers(manifest, ["id", "duplicate_of"])).to_pydict()
    rows = {id_: row for row, id_ in enumerate(ledger["id"])}
    return {row: rows[survivor] for row, survivor in enumerate(ledger["duplicate_of"]) if survivor}
