"""Pipelines that read the same file each have a ledger row for every record of it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from techpulse_curation.engine.lookup import find_rows
from techpulse_curation.pipelines import first_assets
from techpulse_curation.store import KEPT, Manifest, Row, Storage

RecordPlace = tuple[str, str | None, str | None]


def record_of(first_row: Row) -> RecordPlace:
    return first_row["crawl"], first_row["file"], first_row["position"]


def without_passed_over(rows: Iterable[Row]) -> list[Row]:
    """Less the row in which one pipeline passed over a record that another has read, as text does a picture."""
    first, readers, rows = first_assets(), defaultdict(set), list(rows)
    for row in (row for row in rows if row["asset"] in first and row["outcome"] == KEPT):
        readers[record_of(row)].add(row["asset"])
    return [row for row in rows if row["asset"] not in first or row["asset"] in readers.get(record_of(row), first)]


def passed_over_by(store: Storage, first: Manifest, rows: Sequence[Row]) -> dict[RecordPlace, Row]:
    """This first asset's rows for those of the same records that it did not keep. It may know another address."""
    wanted = set(map(record_of, rows))
    found = find_rows(store, first, "source_id", {row["source_id"] for row in rows} - {None})
    return {record_of(row): row for row in found if row["outcome"] != KEPT and record_of(row) in wanted}
