"""One look at a store, during which the current versions stay the same."""

import os
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from techpulse_curation.core import Pipeline
from techpulse_curation.lineage.batches import joined, ledger_batches
from techpulse_curation.lineage.corpus.forgotten import forgotten_ids
from techpulse_curation.lineage.corpus.memory import Kept, Memory
from techpulse_curation.lineage.corpus.redaction import Redaction
from techpulse_curation.lineage.ledgers import Ledgers, connected, quoted
from techpulse_curation.pipelines import pipeline_of
from techpulse_curation.store import Manifest, Storage
from techpulse_curation.store.files import read_only
from techpulse_curation.store.tombstones import unfinished

CORES = min(os.cpu_count() or 1, 4)
"""As many as a search may use."""

# Addresses take most of a ledger's room, so they are read for the few rows that are shown.
_OF_COPIES = {"duplicate_of": "VARCHAR", "similarity": "DOUBLE"}
_HELD = ("id", "asset", "crawl", "host", "source", "reasons", "edits", "signals", *_OF_COPIES)
_ROWS_AT_ONCE = 2**16
_BYTES_OF_A_SHARDS_RECORD = 4000


@dataclass(frozen=True)
class Corpus:
    """A store, and what is remembered of it between looks."""

    store: Storage
    redaction: Redaction = field(default_factory=Redaction)
    memory: Memory = field(default_factory=Memory)
    readers: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(CORES + 1))
    """For documents. They are few, since each holds a shard."""

    @contextmanager
    def look(self) -> Iterator["Look"]:
        with connected(frugal=True) as connection:
            yield Look(self, connection)
        pa.default_memory_pool().release_unused()


@dataclass(frozen=True)
class _RememberingStorage(Storage):
    """A large crawl's manifests take longer to parse than a page may take in all."""

    memory: Memory = field(default_factory=Memory)

    def read_manifest(self, path: str) -> Manifest:
        content = self.files.read(path)
        return self.memory.recall(
            (path, hash(content)),
            lambda: Manifest.parse(content, self.files.location(path)),
            lambda manifest: len(manifest.shards) * _BYTES_OF_A_SHARDS_RECORD,
        )


class Look(Ledgers):
    """Its tables are views of ledgers that stay in memory, with redacted labels and without forgotten documents."""

    def __init__(self, corpus: Corpus, connection: duckdb.DuckDBPyConnection) -> None:
        super().__init__(_RememberingStorage(read_only(corpus.store.files), {}, corpus.memory), connection)
        self.redaction, self.readers, self._memory = corpus.redaction, corpus.readers, corpus.memory
        # Before any manifest, so that a takedown which finishes in between is seen in one or the other.
        self.unfinished = unfinished(self.store)
        self._loaded: dict[str, Hashable] = {}
        self._hidden: dict[tuple[str, str], frozenset[str]] = {}

    def hidden(self, pipeline: Pipeline, key: str) -> frozenset[str]:
        """The ids of a crawl's or a release's forgotten documents."""
        if (pipeline.name, key) not in self._hidden:
            manifests = list(filter(None, (self.store.current(stage.asset, key) for stage in pipeline)))
            progress = tuple((each.name, each.documents, each.urls, each.hosts) for each in self.unfinished)
            self._hidden[pipeline.name, key] = self._memory.recall(
                ("forgotten", progress, *(each.identity for each in manifests)),
                lambda: forgotten_ids(self.store, manifests, self.unfinished),
                lambda ids: len(ids) * 150,
            )
        return self._hidden[pipeline.name, key]

    def recall(
        self,
        what: Hashable,
        manifests: Iterable[Manifest],
        make: Callable[[], Kept],
        size: Callable[[Kept], int] | None = None,
    ) -> Kept:
        """For as long as these versions and their forgotten documents are the same."""
        return self._memory.recall((what, *((each.identity, self._hidden_in(each)) for each in manifests)), make, size)

    def load(self, table: str, manifest: Manifest, columns: Sequence[str] | None = None) -> None:
        """Unlike other tables of ledgers, one of these has a single version."""
        if self._loaded.get(table) == manifest.identity:
            return
        rows = self._held(manifest)
        self.lend(f"{table} rows", rows.select([each.name for each in rows.schema if not pa.types.is_null(each.type)]))
        types = self._columns[table] = self._types(f"{table} rows")
        blanks = (f"NULL::{kind} AS {name}" for name, kind in _OF_COPIES.items() if name not in types)
        cast = ", ".join([*(f"{quoted(name)}::{kind} AS {quoted(name)}" for name, kind in types.items()), *blanks])
        self.run(f"CREATE OR REPLACE TEMP VIEW {quoted(table)} AS SELECT {cast} FROM {quoted(f'{table} rows')}")
        self._loaded[table] = manifest.identity

    def table_of(self, manifest: Manifest) -> str:
        """SQL for its rows."""
        self.load(manifest.origin.asset, manifest)
        return quoted(manifest.origin.asset)

    def batches(self, manifest: Manifest, columns: Sequence[str] | None = None) -> Iterable[pa.Table]:
        current = self.store.current(manifest.origin.asset, manifest.origin.crawl)
        is_current = current is not None and current.identity == manifest.identity
        if not is_current or columns is None or not {name.partition(".")[0] for name in columns} <= {*_HELD}:
            return self._read(manifest, columns)
        rows = self._held(manifest)
        rows = rows.select([name for name in (*columns, "shard", "row") if name in rows.column_names])
        return [rows.slice(start, _ROWS_AT_ONCE) for start in range(0, len(rows) or 1, _ROWS_AT_ONCE)]

    def _hidden_in(self, manifest: Manifest) -> frozenset[str]:
        return self.hidden(pipeline_of(manifest.origin.asset), manifest.origin.crawl)

    def _held(self, manifest: Manifest) -> pa.Table:
        def read() -> pa.Table:
            rows = joined(list(self._read(manifest, _HELD)))
            unused = [name for name in _OF_COPIES if rows[name].null_count == len(rows)]
            return pa.table({name: _compact(rows[name]) for name in rows.column_names if name not in unused})

        return self.recall("ledger", [manifest], read, pa.Table.get_total_buffer_size)

    def _read(self, manifest: Manifest, columns: Sequence[str] | None) -> Iterator[pa.Table]:
        hidden = pa.array(self._hidden_in(manifest), pa.string())
        for batch in ledger_batches(self.store, manifest, columns):
            batch = batch.filter(pc.invert(pc.is_in(batch["id"], hidden))) if len(hidden) else batch
            for number, each in enumerate(batch.schema):
                if each.type == pa.string() and (each.name == "host" or each.name.startswith("signals.")):
                    shown = self.redaction.values(each.name.removeprefix("signals."), batch[each.name])
                    batch = batch.set_column(number, each, shown)
            yield batch


def _compact(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """The same values in less room, where most are alike or small."""
    if values.type == pa.string() and len(first := values[:_ROWS_AT_ONCE]) > 2 * len(first.unique()):
        return values.dictionary_encode()
    if values.type == pa.int64() and abs(pc.max(pc.abs(values)).as_py() or 0) < 2**31:
        return values.cast(pa.int32())
    return values
