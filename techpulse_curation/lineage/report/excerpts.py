"""The beginnings of documents, fit to be passed around."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from techpulse_curation.engine.lookup import shards_of
from techpulse_curation.lineage.redacted import redacted
from techpulse_curation.pipelines import pipeline_of
from techpulse_curation.store import Manifest, Storage

CHARACTERS = 700


@dataclass(frozen=True)
class Excerpt:
    title: str
    text: str


def excerpts(store: Storage, manifest: Manifest, ids: Collection[str]) -> dict[str, Excerpt]:
    found, preview = {}, pipeline_of(manifest.origin.asset).preview
    for shard, wanted in shards_of(store, manifest, ids):
        for row in store.read_documents(shard.documents, wanted):
            text = redacted(preview(row), CHARACTERS)
            found[row["id"]] = Excerpt(redacted(row.get("title")), re.sub(r"\n\s*\n", "\n", text).strip())
    return found
