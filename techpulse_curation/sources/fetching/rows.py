"""Turns the rows that name a file into rows that hold it, or that say why they do not."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

import pyarrow as pa
import pyarrow.compute as pc

from techpulse_curation.core import Batch, Task
from techpulse_curation.sources.fetching.address import WebAddress
from techpulse_curation.sources.fetching.earlier import FAILED_RUNS, URL_HASH
from techpulse_curation.sources.fetching.failures import OPT_OUT, UNREACHABLE, FetchFailure
from techpulse_curation.sources.fetching.journal import Download, Journal, url_hash
from techpulse_curation.sources.fetching.terms import Fault
from techpulse_curation.sources.locations import has_secret, without_secrets
from techpulse_curation.store import FORGOTTEN, with_columns
from techpulse_curation.store.payloads import PAYLOAD
from techpulse_curation.store.screen import TakedownScreen
from techpulse_curation.urls import without_user

_EVIDENCE = ("file", "position")
_SCRIPTS = frozenset({"", ".ashx", ".asp", ".aspx", ".cfm", ".cgi", ".do", ".jsp", ".php", ".pl"})
_SHARD_BYTES, _SHARD_ROWS = 16 * 2**20, 2_000


@dataclass(frozen=True)
class WantedRows:
    """Each of its methods takes a task whose one batch has such rows, with their `file` and `position`."""

    journal: Journal
    host_faults: Callable[[pa.Table], Sequence[Fault | None]]
    failed_runs: int
    """What a row that gets no answer has come to with this run."""
    gives_up: bool

    def urls(self, task: Task, notice: str) -> list[str]:
        """Those that may be requested. Their rows are stored at `notice` first, without their secrets."""
        (batch,) = task()
        rows = batch.documents.filter(pa.array([not fault for fault in self._refusals(batch.documents)], pa.bool_()))
        self.journal.store.put_table(notice, _as_stored(rows).drop_columns(list(_EVIDENCE)))
        return list(rows["url"].to_pylist())

    def batches(self, task: Task) -> Iterator[Batch]:
        (batch,) = task()
        rows, start, size = batch.documents, 0, 0
        keys: list[str | None] = []
        downloads: list[Download] = []
        for url, fault in zip(rows["url"].to_pylist(), self._refusals(rows), strict=True):
            keys.append(key := None if fault else url_hash(url))
            downloads.append(FetchFailure(*fault) if fault else self.journal.download(str(key)))
            size += _size(downloads[-1])
            if size >= _SHARD_BYTES or len(keys) == _SHARD_ROWS or start + len(keys) == len(rows):
                yield self._batch(rows.slice(start, len(keys)), keys, downloads)
                start, size, keys, downloads = start + len(keys), 0, [], []

    def _refusals(self, rows: pa.Table) -> list[Fault | None]:
        """For each row, why it is not even requested."""
        screen = TakedownScreen.of(self.journal.store)
        takedowns = map(set.union, screen.by_address(rows), screen.by_address(_as_stored(rows)))
        found = zip(
            takedowns, self.host_faults(rows), rows["opt_out"].to_pylist(), rows["url"].to_pylist(), strict=True
        )
        return [
            takedown_fault(screen, numbers) or of_host or ((OPT_OUT, opt_out) if opt_out else _url_fault(url))
            for numbers, of_host, opt_out, url in found
        ]

    def _batch(self, rows: pa.Table, keys: list[str | None], downloads: list[Download]) -> Batch:
        failures = {row: each for row, each in enumerate(downloads) if isinstance(each, FetchFailure)}
        evidence = {name: rows[name].combine_chunks() for name in _EVIDENCE}
        batch = Batch(_as_stored(rows).drop_columns(list(_EVIDENCE)), evidence=evidence)
        batch = batch.holding([each if isinstance(each, bytes) else None for each in downloads])
        stored = pa.array([each if isinstance(each, dict) else None for each in downloads], PAYLOAD.type)
        runs = [self.failed_runs if isinstance(each, FetchFailure) and each.may_pass else None for each in downloads]
        batch = batch.adding({PAYLOAD.name: pc.coalesce(batch.documents[PAYLOAD.name], stored)})
        return with_signals(batch, keys, runs).dropping(
            {
                row: (UNREACHABLE if each.may_pass and self.gives_up else each.reason, each.detail)
                for row, each in failures.items()
            }
        )


def with_signals(batch: Batch, keys: list[str | None] | None = None, runs: list[int | None] | None = None) -> Batch:
    """All of an asset's ledgers have the same signals, so the rows that came with their files get nulls."""
    nulls = [None] * len(batch)
    return batch.adding(
        signals={URL_HASH: pa.array(keys or nulls, pa.string()), FAILED_RUNS: pa.array(runs or nulls, pa.int64())}
    )


def takedown_fault(screen: TakedownScreen, numbers: set[int]) -> Fault | None:
    names = ", ".join(screen.tombstones[number].name for number in sorted(numbers))
    return (FORGOTTEN, f"kept out by the takedown {names}") if names else None


def stored_url(url: str) -> str:
    """Without its secrets. Where those may be all that tells two files apart, as in `image.php?key=7`, a hash does."""
    if not has_secret(url.strip()):
        return url
    bare = without_secrets(url := url.strip())
    names_file = PurePosixPath("/", *bare.partition("?")[0].split("/")[3:]).suffix.lower() not in _SCRIPTS
    if names_file or not has_secret(without_user(url)):
        return bare
    return f"{bare}{'&' if '?' in bare else '?'}redacted={url_hash(url)[:12]}"


def _as_stored(rows: pa.Table) -> pa.Table:
    cleaned = {
        name: pa.array([each and stored_url(each) for each in rows[name].to_pylist()], pa.string())
        for name in ("url", "source_id")
    }
    return with_columns(rows, **cleaned)


def _url_fault(url: str | None) -> Fault | None:
    try:
        WebAddress.parse(url or "")
    except FetchFailure as failure:
        return failure.reason, failure.detail
    return None


def _size(download: Download) -> int:
    return (
        0 if isinstance(download, FetchFailure) else len(download) if isinstance(download, bytes) else download["size"]
    )
