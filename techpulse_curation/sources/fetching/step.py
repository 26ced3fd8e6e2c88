"""The step that follows `ReadFiles` in any pipeline whose inputs may name a file without holding it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from importlib.metadata import version
from typing import Protocol
from urllib.request import getproxies_environment

import pyarrow as pa

from techpulse_curation.core import Batch, Reason, Step, Task, Work, terms
from techpulse_curation.core.work import then
from techpulse_curation.engine.passes import spill
from techpulse_curation.sources.fetching.checks import FETCH_CHECKS
from techpulse_curation.sources.fetching.earlier import take_over
from techpulse_curation.sources.fetching.guard import AddressGuard
from techpulse_curation.sources.fetching.journal import Journal
from techpulse_curation.sources.fetching.rows import WantedRows, takedown_fault, with_signals
from techpulse_curation.sources.fetching.settings import FetchSettings
from techpulse_curation.sources.fetching.terms import Fault, FetchTerms
from techpulse_curation.sources.notices import warn_once
from techpulse_curation.store import Shard, Storage, StoredFile
from techpulse_curation.store.screen import TakedownScreen

WANTED = "wanted"
"""Where in `work.shared` the step before leaves the rows to be fetched, as functions that each give a table."""


class UnwantedHosts(Protocol):
    """The recipe's lists of hosts, in a form that can be sent to the workers."""

    def of_rows(self, rows: pa.Table) -> Sequence[Fault | None]: ...

    def of_redirect(self, url: str) -> Fault | None: ...


class FetchFiles(Step[FetchSettings]):
    """Downloads the files that the inputs name, if the recipe asks for that. A medium says what it wants of them."""

    switch = "fetch"
    checks = FETCH_CHECKS
    signals = terms(
        url_hash="A hash of the address that was requested, by which a later run knows that it has the file.",
        failed_runs="How many runs in a row have got no answer for it.",
    )
    reasons = terms(
        bad_url=Reason("Its address, or one that it redirects to, is no valid http or https URL."),
        private_address=Reason("Its host, or one that it redirects to, is not a public one.", "fetch_private"),
        robots_txt=Reason("Its host's robots.txt forbids fetching it."),
        opt_out=Reason("It, or a page that shows it, refuses its use for training."),
        http_error=Reason(
            "The server answered with an error, with only a part of the file, or with endless redirects."
        ),
        unanswered=Reason("Its server failed or took too long, and the next run asks again.", "fetch_seconds"),
        unreachable=Reason("Its server failed or took too long in every attempt.", "fetch_attempts", "fetch_seconds"),
    )

    # What a medium gives.

    @property
    def most_bytes(self) -> int:
        raise NotImplementedError

    @staticmethod
    def opt_out(headers: Mapping[str, str]) -> str | None:
        raise NotImplementedError

    @staticmethod
    def content_fault(content_type: str, content: bytes) -> Fault | None:
        raise NotImplementedError

    def unwanted_hosts(self, work: Work) -> UnwantedHosts:
        raise NotImplementedError

    def plan(self, work: Work, tasks: Sequence[Task]) -> Sequence[Task]:
        """All is fetched now, into the journal. The tasks then store it in the order of the inputs."""
        from techpulse_curation.sources.fetching.lanes import fetch_in_lanes

        listed = [partial(_as_batch, table) for table in work.shared.get(WANTED, ())]
        wanted, counts = spill(work, "to-fetch", listed, len)
        journal, hosts = Journal(self.store, f"{work.scratch}/fetched"), self.unwanted_hosts(work)
        failed_runs = take_over(self.job, work, journal, self.most_bytes) + 1
        rows = WantedRows(journal, hosts.of_rows, failed_runs, failed_runs >= self.settings.fetch_attempts)
        if sum(counts) and {"http", "https", "all"} & getproxies_environment().keys():
            warn_once("fetching uses no proxy, since the addresses that a proxy connects to could not be checked")
        lists = [partial(rows.urls, task, f"{_awaited(work)}/{number:05}") for number, task in enumerate(wanted)]
        fetch_in_lanes(work, self._terms(hosts), journal, lists, sum(counts))
        return [*(then(task, with_signals) for task in tasks), *(partial(rows.batches, task) for task in wanted)]

    def finish(self, work: Work, shards: Sequence[Shard]) -> Sequence[StoredFile]:
        self.store.files.remove(_awaited(work))
        return ()

    def _terms(self, hosts: UnwantedHosts) -> FetchTerms:
        from techpulse_curation.sources.services import Service  # The clients are slow to import.

        settings, contact = self.settings, Service().contact
        agent = f"techpulse-curation/{version('techpulse-curation')}"
        return FetchTerms(
            guard=AddressGuard.allowing(settings.fetch_private),
            user_agent=f"{agent} ({contact})" if contact else agent,
            rate=settings.fetch_rate,
            seconds=settings.fetch_seconds,
            connections=settings.fetch_connections,
            most_bytes=self.most_bytes,
            opt_out=self.opt_out,
            content_fault=self.content_fault,
            redirect_fault=_Redirects(self.store, hosts).fault,
        )


def _awaited(work: Work) -> str:
    """A takedown searches an unfinished version's documents and not its scratch files. If it finds a row here, it
    deletes the whole version, and with it what a killed run has downloaded."""
    return f"{work.folder}/documents/awaited"


def _as_batch(table: Callable[[], pa.Table]) -> Iterator[Batch]:
    yield Batch(table())


@dataclass
class _Redirects:
    store: Storage
    hosts: UnwantedHosts

    @cached_property
    def _screen(self) -> TakedownScreen:
        return TakedownScreen.of(self.store)

    def fault(self, url: str) -> Fault | None:
        return takedown_fault(self._screen, self._screen.at(url)) or self.hosts.of_redirect(url)
