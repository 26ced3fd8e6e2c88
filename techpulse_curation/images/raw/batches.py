"""The last pass: makes a batch of each part, and a table of the pictures that are only named."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from techpulse_curation.core import Batch, Work
from techpulse_curation.engine.passes import Group, group_by
from techpulse_curation.images.raw.finds import NOT_FETCHED, NOTES, Description, Role
from techpulse_curation.images.raw.joining import in_buckets, outcomes_by_row
from techpulse_curation.images.raw.keys import url_key
from techpulse_curation.images.schema import RAW
from techpulse_curation.store import Storage, StoredFile
from techpulse_curation.store.payloads import payload_files
from techpulse_curation.store.schema import document_id

SHOWINGS_IN_A_BUCKET = 50_000

_EVIDENCE = ("file", "position", "detail")
_WANTED = pa.schema([*RAW, pa.field("file", pa.string()), pa.field("position", pa.string())])


@dataclass(frozen=True)
class JoinedPart:
    store: Storage
    crawl: str
    finds: StoredFile
    outcomes: Group | None

    def batch(self, *, fetches: bool, is_sample: bool, waiting_room: str) -> Iterator[Batch]:
        """A note that a picture has taken is a part of that, and has no row of its own."""
        left_out = {Role.SHOWING, *[Role.ADDRESS] * fetches, *NOTES * is_sample}
        rows = self._rows(set(Role) - left_out)
        for row in rows:
            if row["role"] == Role.ADDRESS:
                row["reason"], row["detail"] = NOT_FETCHED, "the row has only an address, and images.raw.fetch is off"
        documents, reasons = pa.Table.from_pylist(rows, RAW), np.array([row["reason"] for row in rows], dtype=object)
        waiting = payload_files([documents]) if waiting_room else ()
        yield Batch(
            documents,
            reasons={reason: reasons == reason for reason in set(reasons) - {None}},
            edits={"exif_column": np.array([row["exif_column"] for row in rows], np.int64)},
            evidence={name: pa.array([row[name] for row in rows], pa.string()) for name in _EVIDENCE},
            payloads={each.path: self.store.files.read(waiting_room + each.path) for each in waiting},
        )

    def addresses(self) -> pa.Table:
        return pa.Table.from_pylist(self._rows({Role.ADDRESS}), _WANTED)

    def unmatched(self, buckets: int, columns: Sequence[str]) -> pa.Table:
        """Each <img> for which the crawl has no file."""
        finds = self.store.read_table(self.finds, ["role", "url", *columns])
        is_wanted = np.asarray(pc.and_(pc.equal(finds["role"], Role.SHOWING.value), finds["url"].is_valid())).copy()
        is_wanted[list(outcomes_by_row(self.outcomes))] = False
        wanted = finds.filter(is_wanted)
        keys = list(map(url_key, wanted["url"].to_pylist()))
        return in_buckets({name: wanted[name] for name in ("url", *columns)}, keys, buckets)

    def _rows(self, roles: set[Role]) -> list[dict[str, Any]]:
        finds, outcomes = (
            self.store.read_table(self.finds).drop_columns(["names", "about"]),
            outcomes_by_row(self.outcomes),
        )
        numbers = [
            number
            for number, role in enumerate(finds["role"].to_pylist())
            if role in roles and not (role in NOTES and number in outcomes)
        ]
        rows = []
        for number, find in zip(numbers, finds.take(pa.array(numbers, pa.int64())).to_pylist(), strict=True):
            said = Description.parse(find["description"])
            for note in outcomes.get(number, ()):
                said.add(Description.parse(note))
            said.source_id = said.source_id or find["source_id"]
            rows.append(_row(self.crawl, find, said))
        return rows


def named_by_pages(work: Work, parts: Sequence[JoinedPart], showings: int, *, in_full: bool) -> list[Group]:
    """All that shows one address is in one group."""
    columns = ("file", "position", "description") if in_full else ()
    tables = [partial(part.unmatched, 1 + showings // SHOWINGS_IN_A_BUCKET, columns) for part in parts]
    return list(group_by(work, "wanted", tables, "bucket").values())


def count_addresses(named: Group) -> int:
    return len(named.read()["key"].unique())


def each_address_once(crawl: str, named: Group) -> pa.Table:
    """It takes its id from the first place that shows it."""
    found: dict[str, tuple[dict[str, Any], Description]] = {}
    for table in named.tables():
        for find in table.to_pylist():
            said = found.setdefault(find["key"], (find, Description(url=find["url"])))[1]
            said.add(Description.parse(find["description"]))
    return pa.Table.from_pylist([_row(crawl, *each) for each in found.values()], _WANTED)


def _row(crawl: str, find: dict[str, Any], said: Description) -> dict[str, Any]:
    return find | said.columns() | {"id": document_id(crawl, find["file"], find["position"]), "crawl": crawl}
