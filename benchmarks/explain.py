"""How long `techpulse explain` takes, start-up included, on a crawl of 500,000 documents in 1,600 shards.

The real runner writes the ledgers, manifests and index. The verdicts are made up, as `explain` reads no text.
"""

import argparse
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from techpulse_curation.core import Batch, Section, Step, Task, Work
from techpulse_curation.pipelines import assets_having
from techpulse_curation.store import Storage, schema
from techpulse_curation.text.schema import TEXT
from techpulse_curation_tests.support import ASSETS, run_stage, stand_in

CRAWL = "2026-01"
DOCUMENTS, SHARDS = 500_000, 1600
SIGNALS = 45
RUNS = 5


def url(number: int) -> str:
    return f"https://www.site{number % 5000}.example/2026/01/a-headline-of-the-usual-length-{number}"


def document_id(number: int) -> str:
    return schema.document_id(CRAWL, "crawl.warc.gz", str(number))


def captured(start: int, stop: int) -> Iterator[Batch]:
    rows = [
        {"id": document_id(n), "source_id": str(n), "url": url(n), "crawl": CRAWL, "text": "text"}
        for n in range(start, stop)
    ]
    yield Batch(pa.Table.from_pylist(rows, TEXT), evidence={"position": [f"byte {n}" for n in range(start, stop)]})


def judged(asset: str, documents: pa.Table) -> Batch:
    numbers = np.asarray(pc.cast(documents["source_id"], pa.int64()))
    if asset == "deduped":  # One document in ten is a copy of the first, so that its copies lie in every shard.
        copies = numbers % 10 == 9
        evidence = {
            "duplicate_of": pa.array([document_id(0)] * len(numbers), mask=~copies),
            "similarity": pa.array(np.ones(len(numbers)), mask=~copies),
        }
        return Batch(documents, reasons={"exact_duplicate": copies}, evidence=evidence)
    if asset == "filtered":
        values = np.random.default_rng(numbers[0]).random((SIGNALS, len(numbers)))
        return Batch(documents, {f"signal_{n}": each for n, each in enumerate(values)}, {"short": numbers % 10 == 8})
    return Batch(documents)


class StandIn(Step[Section]):
    schema = TEXT

    def apply(self, batch: Batch) -> Batch:
        return judged(self.job.asset, batch.documents)


class Screening(StandIn):
    """Only a stage that screens gets an index of pages. Without one, a URL is searched for in every ledger."""

    screens_takedowns = True


class Capturing(Screening):
    is_source = True

    def plan(self, work: Work, tasks: Sequence[Task]) -> list[Task]:
        spans = pairwise(np.linspace(0, DOCUMENTS, SHARDS + 1, dtype=int).tolist())
        return [partial(captured, *span) for span in spans]


def build(store: Storage) -> None:
    run_stage(stand_in(ASSETS[0], Capturing, store, CRAWL))
    for upstream, asset in pairwise(ASSETS):
        step = Screening if asset in assets_having("screens_takedowns") else StandIn
        run_stage(stand_in(asset, step, store, CRAWL, after=upstream))


def timed(location: str, typed: str) -> tuple[float, float]:
    """Seconds by the clock, and of CPU."""
    command = [sys.executable, "-m", "techpulse_curation.cli", "explain", typed, "--store", location]
    started, cpu = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", help="build the crawl here, and reuse it next time")
    questions = {
        "an exported document, by id": document_id(400_001),
        "a dropped one, by URL": url(250_008),
        "a duplicate, by source id": "499999",
        "a survivor of 50,000 copies": url(0),
    }
    with tempfile.TemporaryDirectory() as folder:
        location = parser.parse_args().store or folder
        build(Storage.at(location))
        for question, typed in questions.items():
            clock, cpu = map(statistics.median, zip(*(timed(location, typed) for _ in range(RUNS)), strict=True))
            print(f"{question:30} {clock:.2f} s by the clock, {cpu:.2f} CPU s")


if __name__ == "__main__":
    main()
