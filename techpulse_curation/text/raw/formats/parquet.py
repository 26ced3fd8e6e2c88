"""Parquet, by row group."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import repeat
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from techpulse_curation.errors import UserError
from techpulse_curation.sources.compression import BLOCK_BYTES
from techpulse_curation.text.raw.columns import Columns
from techpulse_curation.text.raw.cursor import expands_too_much
from techpulse_curation.text.raw.formats.base import Format
from techpulse_curation.text.raw.pieces import RecordRange
from techpulse_curation.text.raw.records import UNREADABLE, Dropped, Record, too_large

_MAX_BATCH_ROWS, _MAX_BATCH_BYTES = 1024, 2**28
_FAULTS = (pa.ArrowException, OSError, ValueError, OverflowError)


class Parquet(Format):
    @classmethod
    def recognises(cls, head: bytes, text: str) -> bool:
        return head.startswith((b"PAR1\x15", b"PAR1\0"))

    def records(self) -> Iterator[Record]:
        columns, span, recipe = Columns(self.recipe), self.piece.span, self.recipe
        allowance = recipe.max_record_bytes + recipe.max_expansion * self.piece.source.file.size
        with self._open() as file:
            if not columns.roles(tuple(file.schema_arrow.names)).payloads:
                raise UserError(f"{self.piece.location} has {columns.mismatch(file.schema_arrow.names)}")
            before = sum(file.metadata.row_group(group).num_rows for group in range(span.first))
            groups = range(file.num_row_groups)[span.first : span.stop]
            for number, row in enumerate((row for group in groups for row in self._rows(file, group)), before + 1):
                record = row.record() if isinstance(row, Dropped) else self._record(row, columns)
                if (allowance := allowance - record.size) < 0:
                    raise expands_too_much(self.piece.location, recipe.max_expansion)
                yield record.at(f"row {number}")

    def spans(self, size: int) -> list[RecordRange]:
        if not self.cursor.plain:
            return [RecordRange()]
        spans, first, total = [], 0, 0
        with self._open() as file:
            for group in range(file.num_row_groups):
                if total >= size:
                    spans.append(RecordRange(first, group))
                    first, total = group, 0
                total += file.metadata.row_group(group).total_byte_size
        return [*spans, RecordRange(first)]

    def _record(self, row: dict[str, Any], columns: Columns) -> Record:
        record, limit = columns.record(row), self.recipe.max_record_bytes
        return record if record.size <= limit else too_large(limit).record(source_id=record.source_id, url=record.url)

    def _rows(self, file: pq.ParquetFile, group: int) -> Iterator[dict[str, Any] | Dropped]:
        metadata = file.metadata.row_group(group)
        left, limit = metadata.num_rows, self.recipe.max_record_bytes
        if left == 1 and metadata.total_byte_size > 4 * limit + BLOCK_BYTES:
            yield too_large(limit)
            return
        # The metadata counts a repeated value once, so every row could be as large as the whole group seems.
        batch_rows = max(1, min(_MAX_BATCH_ROWS, _MAX_BATCH_BYTES // max(1, min(limit, metadata.total_byte_size))))
        with suppress(*_FAULTS):
            for batch in file.iter_batches(batch_rows, [group], use_threads=False):
                rows = _python_rows(batch, limit)
                left -= len(rows)
                yield from rows
        yield from repeat(Dropped(UNREADABLE, f"row group {group + 1} is damaged"), left)

    @contextmanager
    def _open(self) -> Iterator[pq.ParquetFile]:
        with self.seekable() as stream:
            if (file := _read_footer(stream)) is None:
                raise UserError(f"{self.piece.location} is unreadable: its Parquet footer is lost or damaged")
            yield file


def _read_footer(stream: BinaryIO) -> pq.ParquetFile | None:
    try:
        file = pq.ParquetFile(stream, buffer_size=BLOCK_BYTES, pre_buffer=False, page_checksum_verification=True)
    except _FAULTS:
        return None
    rows = sum(file.metadata.row_group(group).num_rows for group in range(file.num_row_groups))
    return file if rows == file.metadata.num_rows else None


def _python_rows(batch: pa.RecordBatch, limit: int) -> list[dict[str, Any] | Dropped]:
    """One bad value, or one huge one, spoils a batch. Then each row is tried alone."""
    size = sum(column.nbytes for column in batch.columns if not pa.types.is_dictionary(column.type))
    if size <= 2 * limit + 1024:
        try:
            return list(batch.to_pylist())
        except _FAULTS:
            problem = Dropped(UNREADABLE, "a value is not valid for its column's type")
    else:
        problem = too_large(limit)
    if len(batch) == 1:
        return [problem]
    return [row for index in range(len(batch)) for row in _python_rows(batch.slice(index, 1), limit)]
