"""The two sources of labelled rows for `techpulse train`: a user's files, and a crawl that NVIDIA's models labelled."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import orjson

from techpulse_curation.core.crawl import Crawl
from techpulse_curation.core.recipe import Settings
from techpulse_curation.engine.runner import Runner
from techpulse_curation.engine.workers import Workers
from techpulse_curation.errors import UserError
from techpulse_curation.sources.listing import list_sources
from techpulse_curation.sources.local import LocalFile
from techpulse_curation.sources.locations import scheme
from techpulse_curation.store import Storage
from techpulse_curation.store.ledger import DROPPED
from techpulse_curation.text.classified.train.examples import Row
from techpulse_curation.text.pipeline import TEXT
from techpulse_curation.text.raw.records import EMPTY

MOST_FROM_A_CRAWL = 50_000
"""Linear heads gain nothing from more."""


def is_among(path: Path, inputs: Sequence[str]) -> bool:
    """Whether one of the inputs is this file, or a folder or glob that holds it, under any name."""
    local = [each for each in inputs if scheme(each) in ("", "file")]
    files = (source.file for source in list_sources(local, store=os.devnull)) if local and path.exists() else ()
    return any(isinstance(file, LocalFile) and file.path.samefile(path) for file in files)


def rows_of_files(inputs: Sequence[str], settings: Settings) -> Iterator[Row]:
    """Read by `raw`, so that whatever can be curated can be trained on."""
    with tempfile.TemporaryDirectory() as folder, Workers(1) as workers:
        store = Storage.at(folder)
        manifest = (
            Runner(workers).run(Crawl(TEXT, "labelled", tuple(inputs), settings=settings).job("raw", store)).manifest
        )
        for shard in manifest.shards:
            documents = {row["id"]: row for row in store.read_table(shard.documents).to_pylist()}
            for entry in store.read_table(shard.ledger).to_pylist():
                place = f"{entry['file']}, {entry['position']}"
                if entry["reasons"] == [EMPTY]:  # To be counted with the rows that have no label.
                    yield Row(place, "", None, {})
                    continue
                if entry["outcome"] == DROPPED:
                    raise UserError(f"{place}: {entry['detail'] or entry['reasons'][0]}")
                document = documents[entry["id"]]
                if document["text"] is None and document["html"]:
                    raise UserError(f"{place} holds HTML; train on the text that `techpulse cat filtered` prints")
                yield Row(place, document["text"] or "", document["url"], orjson.loads(document["carried"] or "{}"))


def rows_of_crawl(store: Storage, crawl: str) -> Iterator[Row]:
    """Dropped documents too: their labels are in the ledger, and their text is in `filtered`."""
    classified, filtered = store.current("classified", crawl), store.current("filtered", crawl)
    if classified is None or classified.origin.recipe["model"] != "nemo":
        raise UserError(f"NVIDIA's models have not labelled crawl {crawl}; run it with `--recipe gpu` first")
    if filtered is None or not classified.follows(filtered):
        raise UserError(f"classified of crawl {crawl} is stale; run `techpulse refresh` first")

    step = -(-classified.tally.documents_in // MOST_FROM_A_CRAWL)
    documents = (row for table in store.documents(filtered, ["id", "url", "text"]) for row in table.to_pylist())
    entries = (row for table in store.ledgers(classified, ["signals"]) for row in table.to_pylist())
    for document, entry in islice(zip(documents, entries, strict=True), 0, None, step or 1):
        labels = {head: entry["signals"][head] for head in ("domain", "quality")}
        yield Row(document["id"], document["text"], document["url"], labels)
