"""A version's ledger as a few flat Arrow tables, in which a signal is a column such as `signals.words`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pyarrow as pa

from techpulse_curation.store import Manifest, Row, Storage
from techpulse_curation.store.ledger import LEDGER
from techpulse_curation.store.schema import hosts_of

ReadBatches = Callable[[Manifest, Sequence[str]], Iterable[pa.Table]]
"""`ledger_batches` for one store, or something quicker that gives at least the same columns."""

_SHARDS_IN_A_BATCH = 64
_ROWS_IN_A_BATCH = 2**16
_READS_AT_ONCE = 8  # On S3, a read is mostly waiting.


def ledger_batches(store: Storage, manifest: Manifest, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
    """Each row also has its `shard` and its `row` in that, and if it is asked for, its `host`.

    There is always a batch, if only an empty one.
    """
    stored = columns and list(dict.fromkeys("url" if name == "host" else name for name in columns))

    def finished(batch: pa.Table) -> pa.Table:
        if columns and "host" not in columns:
            return batch
        batch = batch.append_column("host", hosts_of(batch["url"].combine_chunks()))
        return batch.drop_columns("url") if columns and "url" not in columns else batch

    if not manifest.shards:
        empty = LEDGER.empty_table().select([name for name in stored or LEDGER.names if name in LEDGER.names])
        yield finished(_numbered(empty, 0))
    with ThreadPoolExecutor(_READS_AT_ONCE if store.files.location().startswith("s3:") else 2) as readers:
        for numbers in _batched(manifest):
            yield finished(joined(list(readers.map(partial(_read, store, manifest, stored), numbers))).combine_chunks())


def with_signals(row: Row) -> Row:
    """A flat row as the ledger has it, with its signals in one mapping."""
    signals = {name.removeprefix("signals."): value for name, value in row.items() if name.startswith("signals.")}
    whole = {name: int(value) for name, value in signals.items() if isinstance(value, float) and value.is_integer()}
    return {name: value for name, value in row.items() if "." not in name} | {"signals": signals | whole}


def common_type(types: Iterable[pa.DataType]) -> pa.DataType:
    """Of a signal. One that has been both a number and a label is a label."""
    found = {*types} - {pa.null()}
    return found.pop() if len(found) == 1 else pa.string() if pa.string() in found else pa.float64()


def joined(tables: list[pa.Table]) -> pa.Table:
    if all(table.schema == tables[0].schema for table in tables):
        return pa.concat_tables(tables)
    types: dict[str, set[pa.DataType]] = {}
    for each in (each for table in tables for each in table.schema if each.name.startswith("signals.")):
        types.setdefault(each.name, set()).add(each.type)
    common = {name: common_type(found) for name, found in types.items() if len(found) > 1}
    widened = (
        table.cast(pa.schema(each.with_type(common.get(each.name, each.type)) for each in table.schema), safe=False)
        for table in tables
    )
    return pa.concat_tables(widened, promote_options="permissive")


def _read(store: Storage, manifest: Manifest, columns: Sequence[str] | None, number: int) -> pa.Table:
    return _numbered(store.read_table(manifest.shards[number].ledger, columns).flatten(), number)


def _numbered(ledger: pa.Table, shard: int) -> pa.Table:
    rows = np.arange(ledger.num_rows, dtype=np.int32)
    return ledger.append_column("shard", pa.array(np.full_like(rows, shard))).append_column("row", pa.array(rows))


def _batched(manifest: Manifest) -> Iterable[list[int]]:
    batch: list[int] = []
    rows = 0
    for number, shard in enumerate(manifest.shards):
        batch.append(number)
        rows += shard.tally.documents_in
        if rows >= _ROWS_IN_A_BATCH or len(batch) == _SHARDS_IN_A_BATCH:
            yield batch
            batch, rows = [], 0
    if batch:
        yield batch
