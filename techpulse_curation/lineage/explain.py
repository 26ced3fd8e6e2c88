"""Why a document is in or out."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import asdict, dataclass

from techpulse_curation.engine.lookup import Column, find_pages, find_places, find_rows, rows_at
from techpulse_curation.errors import UserError
from techpulse_curation.lineage.catalog import Catalog
from techpulse_curation.store.assets import ASSETS, BLENDED, SYNTHETIC
from techpulse_curation.store.ledger import KEPT
from techpulse_curation.store.manifest import Manifest
from techpulse_curation.store.rows import Row
from techpulse_curation.store.rules import Rule
from techpulse_curation.store.screen import TakedownScreen
from techpulse_curation.store.storage import Storage
from techpulse_curation.store.tombstones import PLACEHOLDER
from techpulse_curation.store.urls import url_key

MAX_DOCUMENTS = 50
MAX_COPIES = 20

_REDACTED: tuple[Column, ...] = ("url", "source_id")


@dataclass(frozen=True)
class Explanation:
    rows: list[Row]
    """Each document's ledger rows, in asset order."""
    left_out: int
    """How many more documents match."""


def explain(store: Storage, id_or_url: str) -> Explanation:
    catalog = Catalog(store)
    matches = _matches(catalog, id_or_url)
    if not matches:
        takedown = "; a takedown keeps that address out" if TakedownScreen.of(store).at(id_or_url) else ""
        raise UserError(f"no document has the id, source id or URL {id_or_url} in {store.files.location()}{takedown}")
    rows = [row | _related(catalog, row) for match in matches[:MAX_DOCUMENTS] for row in _history(catalog, match)]
    return Explanation(rows, max(len(matches) - MAX_DOCUMENTS, 0))


def failed_rules(rules: Iterable[Rule], row: Row) -> list[Row]:
    values = ((rule, row["signals"].get(rule.signal)) for rule in rules if rule.reason in row["reasons"])
    return [
        {name: field for name, field in asdict(rule).items() if field is not None}
        | {"value": value, "requirement": rule.requirement}
        for rule, value in values
        if not rule.allows(value)
    ]


def rule_in_words(rule: Row) -> str:
    return f"{rule['signal']} is {_figure(rule)}, and must be {rule['requirement']}"


def _figure(rule: Row) -> str:
    """Short, unless rounding would make the value look like its threshold."""
    value = rule["value"]
    if isinstance(value, float) and (short := float(f"{value:.4g}")) not in (rule.get("at_least"), rule.get("at_most")):
        return f"{short:g}"
    return str(value)


def _matches(catalog: Catalog, typed: str) -> list[Row]:
    """A row of each document. What was typed exactly wins over other spellings of the very same URL."""
    trimmed = typed.strip()
    rows = list(_found(catalog, "id", [trimmed.lower()]))
    if not rows:
        rows = list(_found(catalog, "source_id", {typed, trimmed}))
        # A page's canonical address is known once it is parsed, and an export shows an address as it was redacted.
        for manifest in (
            (*catalog.manifests("raw"), *catalog.manifests("extracted")) if "." in typed or not rows else ()
        ):
            rows += find_pages(catalog.store, manifest, typed)
        for manifest in catalog.manifests("filtered") if PLACEHOLDER.search(typed) else ():
            rows += (row for column in _REDACTED for row in find_rows(catalog.store, manifest, column, [trimmed]))
        if exact := [row for row in rows if {typed, trimmed} & {row["source_id"], row["url"]}]:
            rows = exact + [row for row in rows if url_key(row["url"] or "") != url_key(typed)]
    return sorted({row["id"]: row for row in rows}.values(), key=lambda row: row["crawl"])


def _found(catalog: Catalog, column: Column, values: Collection[str]) -> Iterator[Row]:
    """Documents begin in `raw`. Samples share their document's URL, so only an id finds one."""
    for asset in ("raw", SYNTHETIC) if column == "id" else ("raw",):
        for manifest in catalog.manifests(asset):
            yield from find_rows(catalog.store, manifest, column, values)


def _history(catalog: Catalog, first: Row) -> list[Row]:
    assets = [SYNTHETIC] if first["asset"] == SYNTHETIC else ASSETS
    manifests = [*(catalog.current(asset, first["crawl"]) for asset in assets), *catalog.manifests(BLENDED)]
    return [
        _annotated(catalog, manifest, row)
        for manifest in filter(None, manifests)
        for row in find_rows(catalog.store, manifest, "id", [first["id"]])
    ]


def _history_of(catalog: Catalog, document_id: str) -> list[Row]:
    return [row for first in _found(catalog, "id", [document_id]) for row in _history(catalog, first)]


def _related(catalog: Catalog, row: Row) -> Row:
    """The other documents that have a part in this verdict, or that came of it."""
    related: Row = {}
    if row["duplicate_of"]:
        related["survivor"] = _history_of(catalog, row["duplicate_of"])
    elif row["asset"] == "deduped" and row["outcome"] == KEPT:
        related = _copies(catalog, row)
    if row["asset"] == SYNTHETIC:
        related["source"] = _history_of(catalog, row["source_id"])
    elif row["asset"] == "exported" and (synthetic := catalog.current(SYNTHETIC, row["crawl"])):
        samples = find_rows(catalog.store, synthetic, "source_id", [row["id"]])
        related["samples"] = [each for sample in samples for each in _history(catalog, sample)]
    return related


def _annotated(catalog: Catalog, manifest: Manifest, row: Row) -> Row:
    return row | {
        "partition": manifest.origin.crawl,
        "version": manifest.version,
        "stale": catalog.why_stale(manifest),
        "failed_rules": failed_rules(manifest.rules, row),
    }


def _copies(catalog: Catalog, survivor: Row) -> Row:
    copies: list[Row] = []
    count = 0
    for manifest in catalog.manifests(survivor["asset"]):
        places = find_places(catalog.store, manifest, "duplicate_of", [survivor["id"]])
        count += len(places)
        listed = rows_at(catalog.store, manifest, places[: MAX_COPIES - len(copies)])
        copies += [_annotated(catalog, manifest, row) for row in listed]
    return {"copies": copies, "copy_count": count}
