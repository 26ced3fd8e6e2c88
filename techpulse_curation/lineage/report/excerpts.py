"""The beginnings of documents, fit to be passed around."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from techpulse_curation.engine.lookup import find_places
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
    for shard in sorted({shard for shard, _ in find_places(store, manifest, "id", ids)}):
        documents = store.read_table(manifest.shards[shard].documents)
        for row in documents.filter(pc.is_in(documents["id"], pa.array(list(ids)))).to_pylist():
            text = redacted(preview(row), CHARACTERS)
            found[row["id"]] = Excerpt(redacted(row.get("title")), re.sub(r"\n\s*\n", "\n", text).strip())
    return found
