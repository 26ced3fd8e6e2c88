"""SQL over ledgers. DuckDB is fed Arrow data read through the store, so it opens no path and needs no extension."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any

import duckdb
import pyarrow as pa

from techpulse_curation.errors import UserError, first_line
from techpulse_curation.lineage.batches import ledger_batches
from techpulse_curation.store import Manifest, Row, Storage

_SETTINGS = {"autoinstall_known_extensions": "false", "autoload_known_extensions": "false", "memory_limit": "500MB"}
_FRUGAL = {"memory_limit": "200MB", "threads": "2", "allocator_bulk_deallocation_flush_threshold": "16MB"}
# Patterns without groups, which RE2 matches several times as fast.
_HOST = r"""
    CREATE MACRO authority_of(url) AS regexp_extract(regexp_replace(url, '^\s*(?:[\w+.-]+:)?//', ''), '^[^/?#]*');
    CREATE MACRO host_of(url) AS
        nullif(regexp_replace(lower(split_part(authority_of(url), '@', -1)), '^www\.|:\d*$', '', 'g'), '')
"""


class Ledgers:
    """Tables of ledger rows, with the columns that `ledger_batches` gives."""

    def __init__(self, store: Storage, connect: Callable[[], duckdb.DuckDBPyConnection]) -> None:
        self.store, self._connect = store, connect
        self._columns: dict[str, dict[str, str]] = {}

    @cached_property
    def _connection(self) -> duckdb.DuckDBPyConnection:
        """Opening one takes longer than making a thumbnail, which needs none."""
        return self._connect()

    def load(self, table: str, manifest: Manifest, columns: Sequence[str] | None = None) -> None:
        """Adds a version's rows to a table, which is made if need be. `columns` may name `signals.words`."""
        for batch in self.batches(manifest, columns):
            self.append(table, batch)

    def batches(self, manifest: Manifest, columns: Sequence[str] | None = None) -> Iterable[pa.Table]:
        return ledger_batches(self.store, manifest, columns)

    def append(self, table: str, rows: pa.Table) -> None:
        rows = rows.select([field.name for field in rows.schema if not pa.types.is_null(field.type)])
        self._connection.register("batch", rows)
        types = self._types("batch")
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

    def count(self, sql: str, *parameters: Any) -> int:
        return int(self.rows(f"SELECT count(*) AS n FROM ({sql})", *parameters)[0]["n"])

    def counts(self, sql: str, *parameters: Any) -> dict[Any, Any]:
        """A result of two columns, as a mapping from the first to the second."""
        return dict(self._connection.execute(sql, parameters).fetchall())

    def _types(self, table: str) -> dict[str, str]:
        """Another crawl or shard may have whole numbers where this one has fractions, so a signal is never whole."""
        types = {row["column_name"]: row["column_type"] for row in self.rows(f"DESCRIBE {quoted(table)}")}
        numbers = (name for name, kind in types.items() if name.startswith("signals.") and kind != "VARCHAR")
        return types | dict.fromkeys(numbers, "DOUBLE")


@contextmanager
def open_ledgers(store: Storage, *, frugal: bool = False) -> Iterator[Ledgers]:
    with connected(frugal=frugal) as connection:
        yield Ledgers(store, lambda: connection)


@contextmanager
def connected(*, frugal: bool) -> Iterator[duckdb.DuckDBPyConnection]:
    """`frugal` is for the browser, and for a run's own report, which shares the memory with its workers."""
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
            yield connection
        except (duckdb.OutOfMemoryException, duckdb.IOException) as error:
            raise UserError(f"the ledgers do not fit into memory and {spill}: {first_line(error)}") from error


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def signal_column(signal: str) -> str:
    return quoted(f"signals.{signal}")
