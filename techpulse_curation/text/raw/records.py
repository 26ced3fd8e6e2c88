"""What readers yield, and how that becomes a shard."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from techpulse_curation.core import Batch
from techpulse_curation.store.schema import document_id
from techpulse_curation.text.schema import RAW

UNREADABLE = "unreadable"
TOO_LARGE = "too_large"
EMPTY = "empty"
UNSUPPORTED = "unsupported_file"

WHOLE_FILE = "whole file"
MAX_SHARD_ROWS = 20_000


@dataclass(slots=True)
class Record:
    """A document, or with a `reason`, what stands in the ledger for one. Payloads are valid UTF-8."""

    text: bytes | None = None
    html: bytes | None = None
    source_id: str | None = None
    url: str | None = None
    headers: Mapping[str, str] | None = None
    title: str | None = None
    date: str | None = None
    canonical_url: str | None = None
    carried: bytes | None = None
    reason: str | None = None
    detail: str | None = None
    edits: Mapping[str, int] = field(default_factory=dict)
    file: str = ""
    position: str = ""

    def holding(self, payload: str, *, is_html: bool) -> "Record":
        if not payload or payload.isspace():
            self.reason = EMPTY
        elif is_html:
            self.html = payload.encode()
        else:
            self.text = payload.encode()
        return self

    def at(self, position: str) -> "Record":
        self.position = position
        return self

    @property
    def size(self) -> int:
        texts = (self.text, self.html, self.carried, self.source_id, self.url, self.title, self.date)
        return sum(map(len, filter(None, texts)))


class Dropped(Exception):
    """Ends the reading of one record. The detail goes to the ledger, so it must not quote the document."""

    def __init__(self, reason: str, detail: str | None = None) -> None:
        super().__init__(reason, detail)
        self.reason, self.detail = reason, detail

    def record(self, *, source_id: str | None = None, url: str | None = None) -> Record:
        return Record(source_id=source_id, url=url, reason=self.reason, detail=self.detail)


def too_large(limit: int) -> Dropped:
    return Dropped(TOO_LARGE, f"over raw.max_record_bytes ({limit:,})")


def shards(records: Iterable[Record], crawl: str, shard_bytes: int) -> Iterator[Batch]:
    batch: list[Record] = []
    size = 0
    for record in records:
        batch.append(record)
        size += record.size
        if size >= shard_bytes or len(batch) == MAX_SHARD_ROWS:
            yield _verdicts(batch, crawl)
            batch, size = [], 0
    if batch:
        yield _verdicts(batch, crawl)


def _verdicts(records: list[Record], crawl: str) -> Batch:
    def values(name: str) -> list[object]:
        return [getattr(record, name) for record in records]

    columns = {name: values(name) for name in RAW.names if name in Record.__slots__} | {
        "id": [document_id(crawl, record.file, record.position) for record in records],
        "crawl": [crawl] * len(records),
        # Viewed, because to convert them would check every byte again.
        **{name: pa.array(values(name), pa.binary()).view(pa.string()) for name in ("text", "html")},
    }
    reasons = np.array(values("reason"), dtype=object)
    edits = {kind for record in records for kind in record.edits}
    return Batch(
        pa.table(columns, RAW),
        reasons={reason: reasons == reason for reason in set(reasons) - {None}},
        edits={kind: np.array([record.edits.get(kind, 0) for record in records]) for kind in edits},
        evidence={name: pa.array(values(name), pa.string()) for name in ("file", "position", "detail")},
    )
