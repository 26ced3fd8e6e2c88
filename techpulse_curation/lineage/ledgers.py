"""SQL over ledgers. DuckDB is fed Arrow data read through the store, so it opens no path and needs no extension."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from techpulse_curation.errors import UserError, first_line
from techpulse_curation.store import Manifest, Row, Storage
from techpulse_curation.store.ledger import LEDGER

_SHARDS_IN_A_BATCH = 64
_ROWS_IN_A_BATCH = 2**16
_READS_AT_ONCE = 8  # On S3, a read is mostly waiting.

_SETTINGS = {"autoinstall_known_extensions": "false", "autoload_known_extensions": "false", "memory_limit": "500MB"}
_FRUGAL = {"memory_limit": "200MB", "threads": "2"}
# Patterns without groups, which RE2 matches several times as fast.
_HOST = r"""
    CREATE MACRO authority_of(url) AS regexp_extract(regexp_replace(url, '^\s*(?:[\w+.-]+:)?//', ''), '^[^/?#]*');
    CREATE MACRO host_of(url) AS
        nullif(regexp_replace(lower(split_part(authority_of(url), '@', -1)), '^www\.|:\d*$', '', 'g'), '')
"""


class Ledgers:
    """Tables of ledger rows. A signal is a column such as `"signals.words"`, and `shard` numbers the row's shard."""

    def __init__(self, store: Storage, connection: duckdb.DuckDBPyConnection) -> None:
        self.store = store
        self._connection = connection
        self._columns: dict[str, dict[str, str]] = {}

    def load(self, table: str, manifest: Manifest, columns: Sequence[str] | None = None) -> None:
        """Adds a version's rows to a table, which is made if need be. `columns` may name `signals.words`."""
        for batch in self.batches(manifest, columns):
            self.append(table, batch)

    def batches(self, manifest: Manifest, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
        """A version's rows as the tables hold them. There is always a batch, if only an empty one."""
        if not manifest.shards:
            empty = LEDGER.empty_table()
            yield _numbered(empty.select([name for name in columns or LEDGER.names if name in LEDGER.names]), 0)
        with ThreadPoolExecutor(_READS_AT_ONCE) as readers:
            for numbers in _batched(manifest):
                yield _joined(list(readers.map(partial(self._read, manifest, columns), numbers)))

    def append(self, table: str, rows: pa.Table) -> None:
        rows = rows.select([field.name for field in rows.schema if not pa.types.is_null(field.type)])
        self._connection.register("batch", rows)
        types = {row["column_name"]: row["column_type"] for row in self.rows("DESCRIBE batch")}
        # Another crawl or shard may have other signals, or whole numbers where this one has fractions.
        types |= {name: "DOUBLE" for name, kind in types.items() if name.startswith("signals.") and kind != "VARCHAR"}
        if table not in self._columns:
            self.run(
                f"CREATE TABLE {quoted(table)} ({', '.join(f'{quoted(name)} {kind}' for name, kind in types.items())})"
            )
        known = self._columns.setdefault(table, types)
        for name in [name for name in types if name not in known]:
            self.run(f"ALTER TABLE {quoted(table)} ADD COLUMN {quoted(name)} {types[name]}")
            known[name] = types[name]
        for name in [name for name in types if (known[name], types[name]) == ("DOUBLE", "VARCHAR")]:
            self.run(f"ALTER TABLE {quoted(table)} ALTER {quoted(name)} TYPE VARCHAR")
            known[name] = "VARCHAR"
        self.run(f"INSERT INTO {quoted(table)} BY NAME SELECT * FROM batch")
        self._connection.unregister("batch")

    def signals(self, table: str) -> dict[str, bool]:
        """The table's signals, and whether each is a number."""
        columns = self._columns.get(table, {}).items()
        return {name.removeprefix("signals."): kind == "DOUBLE" for name, kind in columns if "signals." in name}

    def run(self, sql: str, *parameters: Any) -> None:
        self._connection.execute(sql, parameters)

    def rows(self, sql: str, *parameters: Any) -> list[Row]:
        result = self._connection.execute(sql, parameters)
        names = [column[0] for column in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    def table(self, sql: str, *parameters: Any) -> pa.Table:
        result: Any = self._connection.sql(sql, params=list(parameters) or None)
        return pa.table({}) if result is None else result.to_arrow_table()

    def lend(self, table: str, rows: Any) -> None:
        """Anything that gives an Arrow stream. Each query that names it reads it afresh."""
        self._connection.register(table, rows)

    def count(self, sql: str) -> int:
        return int(self.rows(f"SELECT count(*) AS n FROM ({sql})")[0]["n"])

    def counts(self, sql: str, *parameters: Any) -> dict[Any, Any]:
        """A result of two columns, as a mapping from the first to the second."""
        return dict(self._connection.execute(sql, parameters).fetchall())

    def _read(self, manifest: Manifest, columns: Sequence[str] | None, number: int) -> pa.Table:
        return _numbered(self.store.read_table(manifest.shards[number].ledger, columns).flatten(), number)


@contextmanager
def open_ledgers(store: Storage, *, frugal: bool = False) -> Iterator[Ledgers]:
    """`frugal` is for a run's own report, which shares the memory with its workers."""
    settings = _SETTINGS | (_FRUGAL if frugal else {})
    with (
        tempfile.TemporaryDirectory(prefix="techpulse-") as spill,
        duckdb.connect(config={**settings, "temp_directory": spill}) as connection,
    ):
        with suppress(duckdb.InvalidInputException):  # A notebook without ipywidgets has no bar to turn off.
            connection.execute("SET enable_progress_bar = false")
        connection.execute("SET enable_external_access = false")
        connection.execute(_HOST)
        try:
            yield Ledgers(store, connection)
        except (duckdb.OutOfMemoryException, duckdb.IOException) as error:
            raise UserError(f"the ledgers do not fit into memory and {spill}: {first_line(error)}") from error


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def signal_column(signal: str) -> str:
    return quoted(f"signals.{signal}")


def with_signals(row: Row) -> Row:
    """A table's row as the ledger has it, with its signals in one mapping."""
    signals = {name.removeprefix("signals."): value for name, value in row.items() if name.startswith("signals.")}
    whole = {name: int(value) for name, value in signals.items() if isinstance(value, float) and value.is_integer()}
    return {name: value for name, value in row.items() if "." not in name} | {"signals": signals | whole}


def common_type(types: Iterable[pa.DataType]) -> pa.DataType:
    """Of a signal. One that has been both a number and a label is a label."""
    found = {*types} - {pa.null()}
    return found.pop() if len(found) == 1 else pa.string() if pa.string() in found else pa.float64()


def _joined(tables: list[pa.Table]) -> pa.Table:
    types: dict[str, set[pa.DataType]] = {}
    for each in (each for table in tables for each in table.schema if each.name.startswith("signals.")):
        types.setdefault(each.name, set()).add(each.type)
    common = {name: common_type(found) for name, found in types.items() if len(found) > 1}
    widened = (
        table.cast(pa.schema(each.with_type(common.get(each.name, each.type)) for each in table.schema), safe=False)
        for table in tables
    )
    return pa.concat_tables(widened if common else tables, promote_options="permissive").combine_chunks()


def _numbered(ledger: pa.Table, shard: int) -> pa.Table:
    return ledger.append_column("shard", pa.array(np.full(ledger.num_rows, shard, np.int32)))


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
