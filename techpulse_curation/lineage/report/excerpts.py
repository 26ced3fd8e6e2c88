"""The beginnings of documents, fit to be passed around."""

import re
from collections.abc import Collection, Sequence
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
    facts: Sequence[str]


def excerpts(store: Storage, manifest: Manifest, ids: Collection[str]) -> dict[str, Excerpt]:
    found, pipeline = {}, pipeline_of(manifest.origin.asset)
    for row in find_documents(store, manifest, ids):
        text = re.sub(r"\n\s*\n", "\n", redacted(pipeline.preview(row), CHARACTERS)).strip()
        found[row["id"]] = Excerpt(redacted(row.get("title")), text, pipeline.facts(row))
    return found
