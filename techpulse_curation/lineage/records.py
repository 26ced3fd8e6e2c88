"""Pipelines that read the same file each have a ledger row for every record of it."""

from collections import defaultdict
from collections.abc import Iterable

from techpulse_curation.pipelines import first_assets
from techpulse_curation.store import KEPT, Row


def without_passed_over(rows: Iterable[Row]) -> list[Row]:
    """Less the row in which one pipeline passed over a record that another has read, as text does a picture."""
    first, readers, rows = first_assets(), defaultdict(set), list(rows)
    for row in (row for row in rows if row["asset"] in first and row["outcome"] == KEPT):
        readers[_record(row)].add(row["asset"])
    return [row for row in rows if row["asset"] not in first or row["asset"] in readers.get(_record(row), first)]


def _record(row: Row) -> tuple[str | None, ...]:
    return row["crawl"], row["source_id"], row["url"]
