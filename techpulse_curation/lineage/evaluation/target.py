"""Reads the text that models are scored on, as a crawl would be read."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePath

from techpulse_curation.core.crawl import Crawl
from techpulse_curation.core.recipe import Settings
from techpulse_curation.engine.runner import Runner
from techpulse_curation.engine.workers import Workers
from techpulse_curation.errors import UserError
from techpulse_curation.lineage.evaluation.plain import plain_text
from techpulse_curation.sources.locations import absolute, printable, without_secrets
from techpulse_curation.store import Manifest, Storage, fingerprint
from techpulse_curation.text.pipeline import TEXT

MOST_RECORDS = 5_000
MOST_CHARACTERS = 1_000_000
"""More would cost time, and hardly narrow an error."""

# Nothing judges a target, and nothing learns from it what a site's template is.
_SETTINGS: Settings = {
    "raw.limit": MOST_RECORDS,
    "raw.text_files": "whole",
    "extracted.languages": [],
    "extracted.remove_templates": False,
}
_NO_LOSS = {"empty", "no_text"}


@dataclass(frozen=True)
class TargetText:
    name: str
    texts: list[str]
    """Plain, distinct, and in an order of their own."""
    warnings: list[str]


def read_target(location: str, reading: Settings | None = None) -> TargetText:
    """`reading` has keys of the first asset, such as the one that names the column of texts."""
    prefix = TEXT.stages[0].key_prefix
    if other := next((key for key in reading or () if not key.startswith(prefix)), None):
        raise UserError(f"{other} cannot take effect here; only the keys {prefix}* say how the target is read")
    if not location.strip():
        raise UserError("name the text to score on, as in --against articles.jsonl")
    name = printable(PurePath(without_secrets(absolute(location))).name)
    crawl = Crawl(TEXT, "target", (absolute(location),), settings=_SETTINGS | (reading or {}))
    with tempfile.TemporaryDirectory() as folder, Workers(1) as workers:
        store = Storage.at(folder)
        records, read = (Runner(workers).run(crawl.job(asset, store)).manifest for asset in TEXT.assets[:2])
        texts = {text for shard in store.documents(read, ["text"]) for text in plain_text(shard["text"]).to_pylist()}
        losses = [*_losses(store, records), *_losses(store, read)]
    if not any(texts):
        raise UserError(f"the target {name} holds no text{f'; {losses[0]}' if losses else ''}")
    warnings = [f"{len(losses):,} of the records of {name} are left out, such as {each}" for each in losses[:1]]
    if records.tally.documents_in == MOST_RECORDS:
        warnings.append(f"only the first {MOST_RECORDS:,} records of {name} were read")
    return TargetText(name, list(_sample(sorted(filter(None, texts), key=fingerprint))), warnings)


def _losses(store: Storage, manifest: Manifest) -> Iterator[str]:
    for ledger in store.ledgers(manifest, ["source_id", "position", "reasons", "detail"]):
        for row in ledger.to_pylist():
            if not _NO_LOSS.issuperset(row["reasons"]):
                yield f"{row['position'] or row['source_id']}: {row['detail'] or row['reasons'][0]}"


def _sample(texts: list[str]) -> Iterator[str]:
    room = MOST_CHARACTERS
    for text in texts:
        if room > 0:
            yield text[:room].rstrip()
        room -= len(text)
