"""Tokens per CPU second through the whole of `blended`, and the time for one training batch.

The text of `text/technews` is exported as three crawls, uncurated, so that all 178 MB reach the release.
"""

import statistics
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pyarrow as pa

from benchmarks.data import arguments, read_rows
from techpulse_curation.core import Section
from techpulse_curation.engine.runner import Runner
from techpulse_curation.engine.stage import Stage
from techpulse_curation.core import Task
from techpulse_curation.core import Work
from techpulse_curation.engine.workers import Workers
from techpulse_curation.publish.batches import TokenBatches
from techpulse_curation.publish.formats import dataset_folder
from techpulse_curation.publish.validation import export_faults
from techpulse_curation.releases.settings import BlendedSettings
from techpulse_curation.releases.report import ReleaseReport
from techpulse_curation.releases.step import BlendedStage
from techpulse_curation.stages.exported.recipe import ExportedSettings
from techpulse_curation.stages.exported.stage import ExportedStage
from techpulse_curation.core import Batch
from techpulse_curation.store import Manifest
from techpulse_curation.store.schema import document_id
from techpulse_curation.text.schema import CLASSIFIED
from techpulse_curation.store import Storage

TOKENIZER = "openai-community/gpt2"
TOKENS_TARGET = 5e6
BATCH_TARGET = 0.15e-3

_CRAWLS = ("2026-01", "2026-02", "2026-03")
_LABELS = {"domain": "Computers_and_Electronics", "domain_score": 1.0, "quality": "High", "quality_score": 1.0}
_BATCHES = 5000


@dataclass(frozen=True)
class _Given(Stage[Section]):
    name = "classified"
    upstream = None
    schema = CLASSIFIED
    code_version = 0

    rows: list[dict[str, Any]] = field(default_factory=list)

    def plan(self, work: Work) -> list[Task]:
        return [partial(self._shard, start) for start in range(0, len(self.rows), 1000)]

    def _shard(self, start: int) -> Iterator[Batch]:
        rows = [
            row | _LABELS | {"id": document_id(self.crawl, "", row["id"]), "crawl": self.crawl}
            for row in self.rows[start : start + 1000]
        ]
        yield Batch(pa.Table.from_pylist(rows, CLASSIFIED))


def measure_blend(title: str, store: Storage, runner: Runner, **keys: Any) -> Manifest:
    started = time.process_time()
    manifest = runner.run(BlendedStage(store, "benchmark", BlendedSettings(tokenizer=TOKENIZER, **keys))).manifest
    blended = time.process_time()
    if faults := export_faults(store, manifest, runner.mapper("", 0)):
        raise SystemExit(faults[0])
    checked = time.process_time()
    tokens = sum(split["tokens"] for split in ReleaseReport.of(store, manifest).splits)
    print(
        f"{title}: {tokens:,} tokens, {tokens / (blended - started) / 1e6:.1f} million per CPU second, "
        f"or {tokens / (checked - started) / 1e6:.1f} with the asset's check (target: {TOKENS_TARGET / 1e6:g})"
    )
    return manifest


def measure_batches(folder: str) -> None:
    batches, seconds = TokenBatches(folder, batch_size=16, context=1024), []
    for _ in range(2 * _BATCHES):
        started = time.perf_counter()
        next(batches)
        seconds.append(time.perf_counter() - started)
    warm = statistics.median(seconds[_BATCHES:])
    print(f"A 16 x 1,024 batch: {warm * 1e3:.3f} ms, the median of {_BATCHES:,} (target: under {BATCH_TARGET * 1e3:g})")


def main() -> None:
    rows = [row for row in read_rows(arguments(__doc__).parse_args().data, "text/technews") if row["text"]]
    with tempfile.TemporaryDirectory() as folder, Workers(1) as workers:
        store, runner = Storage.at(folder), Runner(workers)
        for number, crawl in enumerate(_CRAWLS):
            runner.run(_Given(store, crawl, Section(), rows=rows[number :: len(_CRAWLS)]))
            runner.run(ExportedStage(store, crawl, ExportedSettings()))
        release = measure_blend("Every document", store, runner)
        measure_batches(store.files.location(dataset_folder(release.folder)))
        measure_blend("A budget in tokens", store, runner, max_tokens="30M", source_shares={_CRAWLS[0]: 0.3})


if __name__ == "__main__":
    main()
