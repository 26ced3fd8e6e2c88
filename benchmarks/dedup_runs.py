"""Runs `deduped` alone on given or generated texts, for the deduplication benchmarks."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa

from techpulse_curation.core import Section
from techpulse_curation.engine.runner import Runner
from techpulse_curation.engine.stage import Stage
from techpulse_curation.core import Task
from techpulse_curation.core import Work
from techpulse_curation.engine.workers import Workers
from techpulse_curation.stages.deduped.recipe import DedupedSettings
from techpulse_curation.stages.deduped.stage import DedupedStage
from techpulse_curation.core import Batch
from techpulse_curation.store import Manifest
from techpulse_curation.store import Device
from techpulse_curation.store.schema import document_id
from techpulse_curation.text.schema import TEXT
from techpulse_curation.store import Storage

MakeTexts = Callable[[range], pa.Array | Sequence[str]]


@dataclass(frozen=True, kw_only=True)
class _Source(Stage[Section]):
    name, upstream, schema, code_version = "extracted", None, TEXT, 0

    make_texts: MakeTexts
    shards: Sequence[range]

    def plan(self, work: Work) -> list[Task]:
        return [partial(self._shard, rows) for rows in self.shards]

    def _shard(self, rows: range) -> Iterator[Batch]:
        columns = {field.name: pa.nulls(len(rows), field.type) for field in TEXT} | {
            "id": [document_id(self.crawl, "", str(row)) for row in rows],
            "crawl": pa.repeat(self.crawl, len(rows)),
            "language": pa.repeat("en", len(rows)),
            "text": self.make_texts(rows),
        }
        yield Batch(pa.table(columns))


def store_crawl(store: Storage, crawl: str, count: int, make_texts: MakeTexts, shard_rows: int = 8000) -> None:
    shards = [range(start, min(start + shard_rows, count)) for start in range(0, count, shard_rows)]
    Runner(Workers(1)).run(_Source(store, crawl, Section(), make_texts=make_texts, shards=shards))


def deduplicate(store: Storage, crawl: str, device: Device = "cpu", **recipe: Any) -> Manifest:
    """In this process, so that its CPU time and memory are the whole cost."""
    return Runner(Workers(1), device).run(DedupedStage(store, crawl, DedupedSettings(**recipe))).manifest


def survivors_of(store: Storage, manifest: Manifest) -> dict[int, int]:
    """For each dropped document of a lone crawl, by its row, the row that stays in its place."""
    ledger = pa.concat_tables(store.ledgers(manifest, ["id", "duplicate_of"])).to_pydict()
    rows = {id_: row for row, id_ in enumerate(ledger["id"])}
    return {row: rows[survivor] for row, survivor in enumerate(ledger["duplicate_of"]) if survivor}
