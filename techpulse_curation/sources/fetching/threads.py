"""Fetches a list of URLs from many hosts at once, and records what becomes of each."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import closing, suppress

from techpulse_curation.core.work import Item
from techpulse_curation.engine.progress import task_progress
from techpulse_curation.sources.fetching.address import WebAddress
from techpulse_curation.sources.fetching.client import GuardedClient
from techpulse_curation.sources.fetching.failures import FetchFailure
from techpulse_curation.sources.fetching.fetcher import Fetcher, OtherLane
from techpulse_curation.sources.fetching.journal import url_hash
from techpulse_curation.sources.fetching.pace import connections_at

_SECONDS_BETWEEN_REPORTS = 0.5
_REDIRECTS_AWAY = 3
"""After so many, a site's other files are left for the last pass unasked, since each would be asked for twice."""


def fetch_all(fetcher: Fetcher, urls: Iterable[str]) -> list[str]:
    """Returns those that lead to a site which the fetcher does not own. All must be valid."""
    return _Threads(fetcher, urls).run()


class _Threads:
    """Each takes a site, and stays with it until that has no more files."""

    def __init__(self, fetcher: Fetcher, urls: Iterable[str]) -> None:
        self._fetcher = fetcher
        by_site: dict[str, deque[str]] = defaultdict(deque)
        for url in {url_hash(url): url for url in urls}.values():
            by_site[WebAddress.parse(url).site].append(url)
        self._lists = sorted(by_site.values(), key=len, reverse=True)  # The longest decides when all is done.
        self._total, at_once = sum(map(len, self._lists)), connections_at(fetcher.terms.rate)
        self._turns = deque(each for each in self._lists for _ in range(min(len(each), at_once)))
        self._left: list[str] = []
        self._redirects_away: Counter[str] = Counter()

    def run(self) -> list[str]:
        terms, report = self._fetcher.terms, task_progress.get()
        clients = [
            GuardedClient(terms.guard, terms.user_agent) for _ in range(min(terms.connections, len(self._turns)))
        ]
        with ThreadPoolExecutor(terms.connections, "fetch") as pool:
            try:
                working = {pool.submit(self._work, client) for client in clients}
                while working:
                    report(self._total - sum(map(len, self._lists)), self._total)
                    ended, working = wait(working, _SECONDS_BETWEEN_REPORTS, FIRST_EXCEPTION)
                    for each in ended:
                        each.result()
            except BaseException:  # Ctrl-C or a full disk must not wait for the rest of the list.
                self._fetcher.stopped.set()
                for client in clients:
                    client.interrupt()
                raise
        return self._left

    def _work(self, client: GuardedClient) -> None:
        journal = self._fetcher.journal
        with closing(client):
            for url in (url for urls in _drained(self._turns) for url in _drained(urls)):
                if self._fetcher.stopped.is_set():
                    return
                if not journal.is_settled(key := url_hash(url)):
                    self._fetch(client, url, key)

    def _fetch(self, client: GuardedClient, url: str, key: str) -> None:
        address, journal = WebAddress.parse(url), self._fetcher.journal
        if self._redirects_away[address.site] >= _REDIRECTS_AWAY:
            self._left.append(url)
            return
        try:
            journal.record(key, self._fetcher.fetch(client, address))
        except FetchFailure as failure:
            journal.record(key, failure)
        except OtherLane:
            self._redirects_away[address.site] += 1
            self._left.append(url)


def _drained(shared: deque[Item]) -> Iterator[Item]:
    """Several threads may take from one queue."""
    with suppress(IndexError):
        while True:
            yield shared.popleft()
