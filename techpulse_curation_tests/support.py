"""Runs one stage on given documents, without the assets before it."""

from dataclasses import dataclass
from functools import partial

import pyarrow as pa

from techpulse_curation.core import Section
from techpulse_curation.engine.runner import Runner
from techpulse_curation.engine.stage import Stage
from techpulse_curation.engine.workers import Workers
from techpulse_curation.store import schema
from techpulse_curation.store import ledger_rows
from techpulse_curation.core import Batch
from techpulse_curation.store import fingerprint
from techpulse_curation.store import Manifest
from techpulse_curation.store import Storage

SCHEMAS = {"raw": schema.RAW, "classified": schema.CLASSIFIED}


@dataclass(frozen=True)
class Result:
    store: Storage
    manifest: Manifest

    @property
    def documents(self):
        return [row for table in self.store.documents(self.manifest) for row in table.to_pylist()]

    @property
    def ledger(self):
        return [row for table in self.store.ledgers(self.manifest) for row in ledger_rows(table)]


def run_stage(stage, workers=1):
    with Workers(workers) as pool:
        return Result(stage.store, Runner(pool, device="cpu").run(stage).manifest)


def seed(store, asset, rows, crawl="2026-01", shard_rows=1000):
    """Commits `rows` (texts, or dicts of columns) as a partition. A row's `source_id` defaults to its index."""
    columns = SCHEMAS.get(asset, schema.TEXT)
    documents = [
        {"id": schema.document_id(crawl, "seed", str(index)), "source_id": str(index), "crawl": crawl, "language": "en"}
        | ({"text": row} if isinstance(row, str) else row)
        for index, row in enumerate(rows)
    ]

    def shard(start):
        yield Batch(pa.Table.from_pylist(documents[start : start + shard_rows], columns))

    class Seed(Stage):
        name, upstream, schema, code_version = asset, None, columns, 0

        def other_inputs(self):
            return {"rows": fingerprint([documents, shard_rows])}

        def plan(self, work):
            return [partial(shard, start) for start in range(0, len(documents), shard_rows)]

    return run_stage(Seed(store, crawl, Section()))
