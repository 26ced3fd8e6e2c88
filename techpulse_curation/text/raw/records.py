"""What readers yield, and how that becomes a shard."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from techpulse_curation.core import Batch
from techpulse_curation.engine.grouping import filled_groups
from techpulse_curation.store.schema import document_id
from techpulse_curation.text.schema import RAW

UNREADABLE = "unreadable"
TOO_LARGE = "too_large"
EMPTY = "empty"
UNSUPPORTED = "unsupported_file"

WHOLE_FILE, MEMBER = "whole file", "member"
NO_TEXT_COLUMN = "has no text or html column; set raw.text_column or raw.html_column"
MAX_SHARD_ROWS = 20_000

_STARTS_VISIBLY = re.compile(rb"\s*+[!-~]")  # Spares decoding a payload to see that it is not blank.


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
    member: str = ""
    """The path inside `file`, if that is an archive."""

    def holding(self, payload: str | bytes, *, is_html: bool) -> "Record":
        content = payload.encode() if isinstance(payload, str) else payload
        if not _STARTS_VISIBLY.match(content) and not content.decode().strip():
            self.reason = EMPTY
        elif is_html:
            self.html = content
        else:
            self.text = content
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
    for group in filled_groups(records, lambda record: record.size, shard_bytes, MAX_SHARD_ROWS):
        yield _verdicts(group, crawl)
        group.clear()  # Or its records would be held while the next group is read.


def _strings(payloads: list[bytes | None]) -> pa.Array:
    """With one copy. `pa.array` would grow its buffer as it goes, and check every byte again."""
    offsets = np.cumsum([0, *(len(each or b"") for each in payloads)]).astype(np.int32)
    valid = np.packbits([each is not None for each in payloads], bitorder="little")
    buffers = [valid, offsets, b"".join(filter(None, payloads))]
    return pa.Array.from_buffers(pa.string(), len(payloads), list(map(pa.py_buffer, buffers)))


def _verdicts(records: list[Record], crawl: str) -> Batch:
    def values(name: str) -> list[object]:
        return [getattr(record, name) for record in records]

    columns = {name: values(name) for name in RAW.names if name in Record.__slots__} | {
        "id": [document_id(crawl, record.file, record.position) for record in records],
        "crawl": [crawl] * len(records),
        "text": _strings([record.text for record in records]),
        "html": _strings([record.html for record in records]),
    }
    reasons = np.array(values("reason"), dtype=object)
    edits = {kind for record in records for kind in record.edits}
    return Batch(
        pa.table(columns, RAW),
        reasons={reason: reasons == reason for reason in set(reasons) - {None}},
        edits={kind: np.array([record.edits.get(kind, 0) for record in records]) for kind in edits},
        evidence={name: pa.array(values(name), pa.string()) for name in ("file", "position", "detail")},
    )
