"""Applies a recipe's blocked and allowed hosts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from techpulse_curation.core import Reason, Work, terms
from techpulse_curation.errors import UserError
from techpulse_curation.hosts import could_exist, domains_of, host_of, looks_like_a_file
from techpulse_curation.store import Shard
from techpulse_curation.text.extracted.host_lists import host_list_digest, read_host_list
from techpulse_curation.text.extracted.settings import OptOutSettings

HOST_REASONS = terms(
    blocked_host=Reason("Its host is blocked, or lies under one that is.", "blocked_hosts", "blocked_hosts_file"),
    unlisted_host=Reason("There is an allow list, and its host is not on it.", "allowed_hosts", "allowed_hosts_file"),
)

_LISTS = ("blocked_hosts", "allowed_hosts")

Addresses = Callable[[Shard], list[str | None]]


class ListedHosts(NamedTuple):
    """As much of each list as concerns one task. None stands for a list that the recipe does not have."""

    blocked: frozenset[str] | None
    allowed: frozenset[str] | None

    def fault(self, urls: Sequence[str | None], *, needs_host: bool = True) -> tuple[str, str] | None:
        """One blocked address is enough to drop a document, and one allowed address to keep it."""
        if not self.blocked and self.allowed is None:
            return None
        hosts = list(filter(None, map(host_of, urls)))
        if host := next((each for each in hosts if self.blocked and self.blocked & _entries_for(each)), None):
            return "blocked_host", f"{host} is blocked"
        if self.allowed is None or any(self.allowed & _entries_for(each) for each in hosts):
            return None
        if hosts:
            return "unlisted_host", f"{hosts[0]} is not allowed"
        return ("unlisted_host", "it has no address") if needs_host else None


@dataclass(frozen=True)
class HostRules:
    settings: OptOutSettings
    key_prefix: str

    def digests(self) -> dict[str, str]:
        return {f"{key}_file": host_list_digest(file) for key in _LISTS if (file := self._file(key))}

    def rehearse(self) -> None:
        # Not in the settings' own validation, which a stored crawl with this mistake must still pass.
        for key in _LISTS:
            for host in getattr(self.settings, key):
                if Path(host).is_file() or (looks_like_a_file(host) and not could_exist(host)):  # `gov.md` is a host.
                    raise UserError(
                        f"{self.key_prefix}{key} takes hosts, as in [example.com], and {host} looks like a file; "
                        f"name that in {self.key_prefix}{key}_file"
                    )
            if file := self._file(key):
                next(read_host_list(file))

    def for_each_task(self, work: Work, addresses: Addresses) -> list[ListedHosts]:
        """A list may be far longer than the crawl has hosts, so each task gets only the entries that it will meet."""
        domains = work.map(partial(_domains_in, addresses), work.groups) if any(map(self._file, _LISTS)) else []
        entries = (self._entries(key, domains, len(work.groups)) for key in _LISTS)
        return [ListedHosts(*own) for own in zip(*entries, strict=True)]

    def _file(self, key: str) -> str | None:
        return getattr(self.settings, f"{key}_file") or None

    def _entries(self, key: str, domains: list[pa.Array], tasks: int) -> Sequence[frozenset[str] | None]:
        typed = frozenset(getattr(self.settings, key))
        if not (file := self._file(key)):
            return [typed or None] * tasks
        wanted = set(pa.chunked_array(domains, pa.string()).unique().to_pylist())
        found = {host for hosts in read_host_list(file) for host in wanted.intersection(hosts.to_numpy(False))}
        return [typed.union(found.intersection(each.to_pylist())) for each in domains]


def _domains_in(addresses: Addresses, shards: Sequence[Shard]) -> pa.Array:
    hosts = {host_of(url) for shard in shards for url in addresses(shard)}
    return pa.array({entry for host in hosts if host for entry in _entries_for(host)}, pa.string())


def _entries_for(host: str) -> set[str]:
    """Any of these puts it on a list."""
    return {f"www.{host}", *domains_of(host)}
