"""Where `techpulse train` finds its rows: in a user's files, or in a crawl that NVIDIA's models labelled."""

import os
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from techpulse_curation.errors import UserError
from techpulse_curation.sources.listing import list_sources
from techpulse_curation.sources.local import LocalFile
from techpulse_curation.sources.locations import scheme
from techpulse_curation.store import Storage
from techpulse_curation.text.raw.table_rows import TableRow

MOST_FROM_A_CRAWL = 50_000
"""Linear heads gain nothing from more."""


def is_among(path: Path, inputs: Sequence[str]) -> bool:
    """Whether one of the inputs is this file, or a folder or glob that holds it, under any name."""
    local = [each for each in inputs if scheme(each) in ("", "file")]
    files = (source.file for source in list_sources(local, store=os.devnull)) if local and path.exists() else ()
    return any(isinstance(file, LocalFile) and file.path.samefile(path) for file in files)


def rows_of_crawl(store: Storage, crawl: str) -> Iterator[TableRow]:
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
        yield TableRow(document["id"], document["text"], document["url"], labels)
