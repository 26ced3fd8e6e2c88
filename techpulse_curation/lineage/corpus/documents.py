"""Reads the stored documents of a few ledger rows."""

from collections.abc import Collection, Mapping
from functools import partial

import pyarrow as pa

from techpulse_curation.core.pipeline import Media
from techpulse_curation.engine.lookup import shards_of
from techpulse_curation.errors import NotFound
from techpulse_curation.lineage.corpus.look import Look
from techpulse_curation.pipelines import pipeline_of
from techpulse_curation.store import Manifest, Row, Shard, Storage


def stored_documents(look: Look, holder: Manifest, ids: Collection[str]) -> dict[str, Row]:
    """By id, and not yet redacted. Each has its medium's `preview` and `facts`, in place of any markup."""
    found = look.readers.map(partial(_read, look.store, holder), shards_of(look.store, holder, ids))
    return {document["id"]: document for documents in found for document in documents}


def shown_previews(look: Look, documents: Mapping[str, Row], most: int | None = None) -> dict[str, str]:
    """Redaction reads a whole text, even if only its start is wanted."""
    shown = look.redaction.texts(pa.array([each["preview"] for each in documents.values()], pa.large_string()))
    return {name: text[:most] for name, text in zip(documents, shown.to_pylist(), strict=True)}


def media_of(look: Look, holder: Manifest, document_id: str, kind: str) -> Media | None:
    """`kind` is `picture` or `recording`. None if the document is there, and none can be made of it."""
    pipeline = pipeline_of(holder.origin.asset)
    if (make := getattr(pipeline, kind)) and document_id not in look.forgotten.in_version(holder):
        for document in stored_documents(look, holder, [document_id]).values():
            return (found := make(look.store, document)) and Media(*found)
    raise NotFound(f"that document has no {kind}")


def _read(store: Storage, holder: Manifest, wanted: tuple[Shard, list[str]]) -> list[Row]:
    (shard, ids), pipeline = wanted, pipeline_of(holder.origin.asset)
    return [
        {name: value for name, value in row.items() if name not in ("text", "html")}
        | {"preview": pipeline.preview(row), "facts": pipeline.facts(row)}
        | {"is_page": not row.get("text") and bool(row.get("html"))}
        for row in store.read_documents(shard.documents, ids)
    ]
