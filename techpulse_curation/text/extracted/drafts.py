"""The first pass: each document's clean text, before its site's template is known."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import urljoin

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from techpulse_curation.engine.isolation import STALLED, UNREADABLE, Isolated, StepFailure
from techpulse_curation.store import schema
from techpulse_curation.store.hosts import host_of, is_within
from techpulse_curation.store.manifest import StoredFile
from techpulse_curation.store.storage import Storage, from_parquet, to_parquet
from techpulse_curation.text.extracted.cleaning import MAY_NEED_CLEANING, clean
from techpulse_curation.text.extracted.opt_out import find_opt_out
from techpulse_curation.text.extracted.page.reading import Page
from techpulse_curation.text.extracted.recipe import ExtractedRecipe

PageReader = Callable[[bytes, str | None], Page]

REFUSALS = ("blocked_host", "opt_out", UNREADABLE, STALLED)
EDITS = ("unicode", "newlines")

_FROM_PAGE = ("title", "date", "canonical_url")
_FINDINGS = pa.schema(
    [
        *((name, pa.string()) for name in ("text", *_FROM_PAGE, "host", "refusal", "detail")),
        *((name, pa.int64()) for name in EDITS),
    ]
)


@dataclass(frozen=True)
class Draft:
    """A raw shard, and a scratch file of what was found in it. That file repeats no text that came clean."""

    store: Storage
    source: StoredFile
    path: str

    def write(self, recipe: ExtractedRecipe, read_page: PageReader) -> pa.Table:
        """Returns what `read` would. A shard that an interrupted run has finished is not parsed again."""
        try:
            return self.read()
        except (FileNotFoundError, pa.ArrowInvalid):  # A power cut can leave a renamed file empty.
            raw = self.store.read_table(self.source)
            findings = _examine(raw, recipe, read_page)
            self.store.files.write(self.path, to_parquet(findings))
            return _merge(raw, findings)

    def read(self) -> pa.Table:
        """The documents, with their `host`, any `refusal` and its `detail`, and the count of each edit."""
        findings = from_parquet(self.store.files.read(self.path))
        columns = [name for name in schema.RAW.names if name not in ("html", "headers")]
        return _merge(self.store.read_table(self.source, columns), findings)


def _merge(raw: pa.Table, findings: pa.Table) -> pa.Table:
    columns = {name: findings[name] for name in findings.column_names}
    columns["text"] = pc.coalesce(findings["text"], raw["text"], "")
    columns |= {name: pc.coalesce(raw[name], findings[name]) for name in _FROM_PAGE}
    return schema.with_columns(raw.select([*schema.IDENTITY.names, "carried"]), **columns)


def _examine(raw: pa.Table, recipe: ExtractedRecipe, read_page: PageReader) -> pa.Table:
    blocked = frozenset(recipe.blocked_hosts)
    rows: list[dict[str, Any]] = []
    pages = raw["html"].cast(pa.binary())  # The parser reads UTF-8.
    for url, headers, html in zip(raw["url"].to_pylist(), raw["headers"].to_pylist(), pages, strict=True):
        row: dict[str, Any] = {"host": host_of(url)}
        if is_within(row["host"], blocked):
            row |= _refuse("blocked_host", f"{row['host']} is blocked")
        elif recipe.opt_out and (refusal := find_opt_out(headers or ())):
            row |= _refuse("opt_out", f"an HTTP header says {refusal}")
        elif html.is_valid:
            row |= _examine_page(html.as_py(), url, recipe, read_page)
        rows.append(row)

    texts = pc.coalesce(pa.array([row.get("text") for row in rows], pa.string()), raw["text"])
    _clean_texts(texts, rows)
    return pa.Table.from_pylist(rows, _FINDINGS)


def _clean_texts(texts: pa.ChunkedArray, rows: list[dict[str, Any]]) -> None:
    suspects = np.flatnonzero(pc.match_substring_regex(texts, MAY_NEED_CLEANING).fill_null(False))
    cleaned = Isolated("cleaning", clean).map([(texts[index].as_py(), "text" in rows[index]) for index in suspects])
    for index, result in zip(suspects, cleaned, strict=True):
        if isinstance(result, StepFailure):
            rows[index] |= _refuse(result.reason, result.detail)
            continue
        text, edits = result
        if edits.total():
            rows[index] |= {"text": text, **edits}


def _examine_page(html: bytes, url: str | None, recipe: ExtractedRecipe, read_page: PageReader) -> dict[str, Any]:
    try:
        page: Page = Isolated("the parser", read_page)(html, url)
    except StepFailure as failure:
        return _refuse(failure.reason, failure.detail)
    if page.unreadable:
        return _refuse(UNREADABLE, page.unreadable)
    if recipe.opt_out and page.opt_out:
        return _refuse("opt_out", f"a meta tag says {page.opt_out}")
    return {
        "text": page.text,
        "title": page.title and clean(page.title, from_html=False)[0],
        "date": page.date,
        "canonical_url": page.canonical_url and _absolute(page.canonical_url, url),
    }


def _refuse(reason: str, detail: str) -> dict[str, Any]:
    return {"text": "", "refusal": reason, "detail": detail}


def _absolute(address: str, base: str | None) -> str | None:
    try:
        address = urljoin(base or "", address)
    except ValueError:
        return None
    return address if address.lower().startswith(("http://", "https://")) else None
