"""Each origin's robots.txt, read once and applied as RFC 9309 says."""

import re
import threading
import time
from collections.abc import Callable

from cachetools import LRUCache
from protego import Protego

from techpulse_curation.sources.fetching.address import WebAddress
from techpulse_curation.sources.fetching.failures import ROBOTS_TXT, FetchFailure
from techpulse_curation.sources.fetching.journal import Journal, StoredRobots
from techpulse_curation.sources.fetching.pace import LONGEST_WAIT_SECONDS, HostPace

AGENT = "techpulse-curation"
ROBOTS_BYTES = 500 * 1024
"""Of a longer file, the rest is ignored."""

_SECONDS_VALID = 24 * 3600
_PARSED_AT_ONCE = 512
_AGENT_LINE = re.compile(r"\s*user[-\s]*agent\b[\s:]*([\w*-]*)")


class RobotsRules:
    def __init__(self, stored: StoredRobots) -> None:
        content = stored.content
        if len(content) >= ROBOTS_BYTES:  # Half a line could allow more than the whole one does.
            content = content[: max(content.rfind(b"\n"), content.rfind(b"\r"), 0)]
        lines = map(_with_others_as_one, content.decode("utf-8-sig", "replace").splitlines())
        self._parsed, self.read_at = Protego.parse("\n".join(lines)), stored.read_at
        self.delay: float = self._parsed.crawl_delay(AGENT) or 0

    def require_allowed(self, address: WebAddress) -> None:
        if not self._parsed.can_fetch(address.url, AGENT):
            raise FetchFailure(ROBOTS_TXT, f"the robots.txt of {address.host} forbids it")
        if self.delay > LONGEST_WAIT_SECONDS:
            detail = f"the robots.txt of {address.host} asks for {self.delay:g} seconds between requests"
            raise FetchFailure(ROBOTS_TXT, detail)


class RobotsCache:
    """For all the threads of a fetcher. The journal has the files too, for the next pass and for a run that resumes."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._parsed: LRUCache[str, RobotsRules] = LRUCache(_PARSED_AT_ONCE)
        self._failures: dict[str, tuple[str, str]] = {}
        self._lock = threading.Lock()
        self._readers: dict[str, threading.Lock] = {}

    def rules(self, origin: str, pace: HostPace, download: Callable[[], bytes]) -> RobotsRules:
        """If the file cannot be had, every address of the origin fails as it did."""
        with self._readers.setdefault(origin, threading.Lock()):
            if origin in self._failures:
                raise FetchFailure(*self._failures[origin])
            with self._lock:
                rules = self._parsed.get(origin)
            if rules is None or _has_expired(rules.read_at):
                rules = RobotsRules(self._stored(origin, download))
                pace.leave_at_least(rules.delay if rules.delay <= LONGEST_WAIT_SECONDS else 0)
                with self._lock:
                    self._parsed[origin] = rules
            return rules

    def _stored(self, origin: str, download: Callable[[], bytes]) -> StoredRobots:
        if (stored := self._journal.robots(origin)) and not _has_expired(stored.read_at):
            return stored
        try:
            return self._journal.record_robots(origin, download())
        except FetchFailure as failure:
            self._failures[origin] = failure.reason, failure.detail
            raise


def _with_others_as_one(line: str) -> str:
    """The parser copies a group's rules for each of its agents, which for thousands of both would take gigabytes."""
    if not (found := _AGENT_LINE.match(line.lower())):
        return line
    return f"User-agent: {found[1] if found[1] in (AGENT, '*') else 'other'}"


def _has_expired(read_at: float) -> bool:
    return time.time() - read_at > _SECONDS_VALID
