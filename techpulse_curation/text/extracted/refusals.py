"""The step that keeps out what the user or the publisher does not want in."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from techpulse_curation.core import Batch, Reason, Step, Task, Work, terms
from techpulse_curation.core.work import then
from techpulse_curation.errors import UserError
from techpulse_curation.hosts import could_exist, domains_of, host_of, looks_like_a_file
from techpulse_curation.store import Shard, Storage
from techpulse_curation.store.schema import SOURCE
from techpulse_curation.text.extracted.host_lists import host_list_digest, read_host_list
from techpulse_curation.text.extracted.opt_out import find_opt_out
from techpulse_curation.text.extracted.settings import OptOutSettings
from techpulse_curation.text.extracted.steps import refusing

_LISTS = ("blocked_hosts", "allowed_hosts")


class _Listed(NamedTuple):
    """As much of each list as concerns one task. None stands for a list that the recipe does not have."""

    blocked: frozenset[str] | None
    allowed: frozenset[str] | None


class RefuseOptOuts(Step[OptOutSettings]):
    """Drops the pages of unwanted hosts, and those that refuse AI training."""

    reasons = terms(
        blocked_host=Reason("Its host is blocked, or lies under one that is.", "blocked_hosts", "blocked_hosts_file"),
        unlisted_host=Reason(
            "There is an allow list, and its host is not on it.", "allowed_hosts", "allowed_hosts_file"
        ),
        opt_out=Reason("An HTTP header or a meta tag refuses its use for training.", "opt_out"),
    )

    def files(self) -> dict[str, str]:
        return {f"{key}_file": host_list_digest(file) for key in _LISTS if (file := self._file(key))}

    def rehearse(self) -> None:
        # Not in the settings' own validation, which a stored crawl with this mistake must still pass.
        for key in _LISTS:
            for host in getattr(self.settings, key):
                if Path(host).is_file() or (looks_like_a_file(host) and not could_exist(host)):  # `gov.md` is a host.
                    raise UserError(
                        f"extracted.{key} takes hosts, as in [example.com], and {host} looks like a file; "
                        f"name that in extracted.{key}_file"
                    )
            if file := self._file(key):
                next(read_host_list(file))

    def plan(self, work: Work, tasks: Sequence[Task]) -> Sequence[Task]:
        """A list may be far longer than the crawl has hosts, so each task gets only the entries that it will meet."""
        self.job.rehearse()
        domains = work.map(partial(_domains_in, self.store), work.groups) if any(map(self._file, _LISTS)) else []
        listed = zip(*(self._entries(key, domains, len(tasks)) for key in _LISTS), strict=True)
        return [then(task, partial(self._refuse, _Listed(*own))) for task, own in zip(tasks, listed, strict=True)]

    def _file(self, key: str) -> str | None:
        return getattr(self.settings, f"{key}_file") or None

    def _entries(self, key: str, domains: list[pa.Array], tasks: int) -> Sequence[frozenset[str] | None]:
        typed = frozenset(getattr(self.settings, key))
        if not (file := self._file(key)):
            return [typed or None] * tasks
        wanted = set(pa.chunked_array(domains, pa.string()).unique().to_pylist())
        found = {host for hosts in read_host_list(file) for host in wanted.intersection(hosts.to_numpy(False))}
        return [typed.union(found.intersection(each.to_pylist())) for each in domains]

    def _refuse(self, listed: _Listed, batch: Batch) -> Batch:
        faults, is_named = {}, SOURCE.name in batch.documents.column_names
        rows = zip(*batch.documents.select(["url", "headers"]).to_pydict().values(), strict=True)
        for row, (url, headers) in enumerate(rows):
            host = host_of(url) if listed.blocked or listed.allowed is not None else None
            if listed.blocked and not listed.blocked.isdisjoint(_entries_for(host)):
                faults[row] = "blocked_host", f"{host} is blocked"
            elif (
                listed.allowed is not None and listed.allowed.isdisjoint(_entries_for(host)) and (host or not is_named)
            ):
                faults[row] = "unlisted_host", f"{host} is not allowed" if host else "it has no address"
            elif self.settings.opt_out and (refusal := find_opt_out(headers or ())):
                faults[row] = "opt_out", f"an HTTP header says {refusal}"
        return refusing(batch, faults)


def _domains_in(store: Storage, shards: Sequence[Shard]) -> pa.Array:
    hosts = {host_of(url) for shard in shards for url in store.read_table(shard.documents, ["url"])["url"].to_pylist()}
    return pa.array({entry for host in hosts for entry in _entries_for(host)}, pa.string())


def _entries_for(host: str | None) -> list[str]:
    """Any of these puts it on a list."""
    return [f"www.{host}", *domains_of(host)] if host else []
