"""Tells a document's ledger rows in words."""

from collections.abc import Iterator
from itertools import groupby

from techpulse_curation.lineage.explain import rule_in_words
from techpulse_curation.store.assets import BLENDED, SYNTHETIC
from techpulse_curation.store.rows import Row

_MARGIN = " " * 22


def story_lines(rows: list[Row]) -> Iterator[str]:
    for number, (_, group) in enumerate(groupby(rows, key=lambda row: row["id"])):
        history = list(group)
        if number:
            yield ""
        yield name_of(history[0])
        yield f"  {_fate(history)}"
        for row in history:
            yield f"  {row['asset']:<11}{row['outcome']:<9}version {row['version']}"
            yield from (f"{_MARGIN}{line}" for line in _particulars(row))


def name_of(row: Row) -> str:
    return f"{row['url'] or row['source_id'] or 'Document'} (id {row['id']}, crawl {row['crawl']})"


def _fate(history: list[Row]) -> str:
    """In its crawl. What each release made of it has a row of its own."""
    in_crawl = [row for row in history if row["asset"] != BLENDED]
    last = in_crawl[-1]
    exported = last["asset"] == "exported" and not last["reasons"]
    if drop := next((row for row in in_crawl if row["reasons"]), None):
        verdict = f"dropped by {drop['asset']} ({', '.join(drop['reasons'])})"
        return f"Still in the stale export, though {verdict}." if exported else f"Out: {verdict}."
    if last["asset"] == SYNTHETIC:
        return "A model-written sample."
    return "In the export." if exported else f"Kept as far as {last['asset']}; no later asset has seen it."


def _particulars(row: Row) -> Iterator[str]:
    if row["asset"] == BLENDED:
        yield f"release {row['partition']}"
    if row["stale"]:
        yield f"stale: {row['stale']}"
    if place := ", ".join(filter(None, (row["file"], row["position"]))):
        yield place
    yield from reason_lines(row)
    if row["asset"] == "classified" and row["signals"].get("domain"):
        yield f"{row['signals']['domain']}, {row['signals']['quality']} quality"
    if row["edits"]:
        yield "edits: " + ", ".join(f"{kind} {count}" for kind, count in row["edits"].items())
    if row["detail"]:
        yield row["detail"]
    if row["duplicate_of"]:
        yield from _survivor(row)
    if row.get("copies"):
        yield from _copies(row)
    for key, heading in (("source", "made from:"), ("samples", "samples made from it:")):
        if row.get(key):
            yield from (heading, *story_lines(row[key]))


def reason_lines(row: Row) -> Iterator[str]:
    for reason in row["reasons"]:
        rules = [f"{reason}: {rule_in_words(rule)}" for rule in row["failed_rules"] if rule["reason"] == reason]
        yield from rules or [reason]


def _survivor(row: Row) -> Iterator[str]:
    similarity = "" if row["similarity"] is None else f", with similarity {row['similarity']:.3f},"
    yield f"in its place{similarity} stays:"
    yield from story_lines(row["survivor"]) if row.get("survivor") else [f"id {row['duplicate_of']}"]


def _copies(row: Row) -> Iterator[str]:
    count = row["copy_count"]
    yield f"stays in place of {count:,} {'copy' if count == 1 else 'copies'}:"
    for copy in row["copies"]:
        yield f"  {name_of(copy)}: {', '.join(copy['reasons'])}, similarity {copy['similarity']:.3f}"
    if count > len(row["copies"]):
        yield f"  and {count - len(row['copies']):,} more"
