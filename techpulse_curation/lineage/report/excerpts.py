"""The beginnings of documents, fit to be passed around."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from techpulse_curation.engine.lookup import find_documents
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
    for row in find_documents(store, manifest, ids):
        text = redacted(preview(row), CHARACTERS)
        found[row["id"]] = Excerpt(redacted(row.get("title")), re.sub(r"\n\s*\n", "\n", text).strip())
    return found
