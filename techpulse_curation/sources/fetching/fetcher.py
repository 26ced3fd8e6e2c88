"""Fetches one file: through its redirects, past each origin's robots.txt, and at each host's pace."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from typing import NamedTuple

from urllib3 import HTTPResponse, Retry
from urllib3.exceptions import InvalidHeader

from techpulse_curation.sources.fetching.address import WebAddress
from techpulse_curation.sources.fetching.client import GuardedClient, read_at_most
from techpulse_curation.sources.fetching.failures import (
    HTTP_ERROR,
    OPT_OUT,
    ROBOTS_TXT,
    TOO_LARGE,
    FetchFailure,
    NoAnswer,
    OutOfTime,
)
from techpulse_curation.sources.fetching.journal import Journal
from techpulse_curation.sources.fetching.pace import HostPace
from techpulse_curation.sources.fetching.robots import ROBOTS_BYTES, RobotsCache
from techpulse_curation.sources.fetching.terms import FetchTerms

MOST_REDIRECTS = 10

_REDIRECTS, _WHOLE_FILE = (301, 302, 303, 307, 308), (200, 203)
_BUSY, _PASSING = (429, 503), (408, 425, 429, *range(500, 600))
_TRIES = 3
_FIRST_PAUSE_SECONDS = 1


class OtherLane(Exception):
    """A redirect leads to a host that another worker may be asking at this moment."""


class _Reply(NamedTuple):
    status: int
    location: str | None
    pause: float | None
    content_type: str
    content: bytes


@dataclass
class _Visit:
    """One file's requests, which share its time."""

    client: GuardedClient
    seconds_left: float
    read: Callable[[HTTPResponse], bytes]


class Fetcher:
    """Its threads share it, and each brings a client. It asks only the sites that it `owns`."""

    def __init__(self, terms: FetchTerms, journal: Journal, owns: Callable[[str], bool] = lambda site: True) -> None:
        self.terms, self.journal, self._owns = terms, journal, owns
        self.stopped = threading.Event()
        self._robots = RobotsCache(journal)
        self._paces: dict[str, HostPace] = {}

    def fetch(self, client: GuardedClient, address: WebAddress) -> bytes:
        """Raises a `FetchFailure`, or `OtherLane`."""
        visit = _Visit(client, self.terms.seconds, self._read_file)
        for _ in range(MOST_REDIRECTS + 1):
            robots = self._robots.rules(address.origin, self._pace(address), partial(self._robots_txt, client, address))
            robots.require_allowed(address)
            reply = self._ask(visit, address)
            if reply.status in _WHOLE_FILE:
                if fault := self.terms.content_fault(reply.content_type, reply.content):
                    raise FetchFailure(*fault)
                return reply.content
            if reply.location is None:
                raise FetchFailure(HTTP_ERROR, _answered(address, reply.status))
            address = address.following(reply.location)
            if fault := self.terms.redirect_fault(address.url):
                raise FetchFailure(*fault)
        raise FetchFailure(HTTP_ERROR, f"it is redirected more than {MOST_REDIRECTS} times")

    def _robots_txt(self, client: GuardedClient, wanted: WebAddress) -> bytes:
        """A file that is not there allows everything, and a server that fails allows nothing."""
        address, visit = wanted.following("/robots.txt"), _Visit(client, self.terms.seconds, _read_robots)
        try:
            for _ in range(MOST_REDIRECTS + 1):
                reply = self._ask(visit, address)
                if reply.location is None:
                    return reply.content
                address = address.following(reply.location)
                if self.terms.redirect_fault(address.url):
                    raise FetchFailure(ROBOTS_TXT, f"{wanted.host} redirects to an address that is kept out")
        except FetchFailure as failure:
            if failure.may_pass or address.url != f"{wanted.origin}/robots.txt":
                raise FetchFailure(failure.reason, f"for robots.txt, {failure.detail}") from None
            raise
        return b""

    def _ask(self, visit: _Visit, address: WebAddress) -> _Reply:
        """Tries again at once after a failure that may pass, or after the pause that a busy host wants."""
        pace = self._pace(address)
        for tries in range(_TRIES):
            try:
                reply = self._request(visit, address, pace)
            except NoAnswer as error:
                failure = error
                if isinstance(error, OutOfTime):
                    break
                continue
            except FetchFailure:
                pace.answered()
                raise
            if reply.status not in _PASSING:
                pace.answered()
                return reply
            failure = NoAnswer(_answered(address, reply.status))
            if reply.status in _BUSY:
                pace.back_off(_FIRST_PAUSE_SECONDS * 2**tries if reply.pause is None else reply.pause)
        pace.failed()
        raise failure

    def _request(self, visit: _Visit, address: WebAddress, pace: HostPace) -> _Reply:
        with pace.turn():
            started = time.monotonic()
            try:
                with visit.client.get(address, visit.seconds_left) as response:
                    location = response.headers.get("Location") if response.status in _REDIRECTS else None
                    kind = response.headers.get("Content-Type", "")
                    return _Reply(response.status, location or None, _pause_of(response), kind, visit.read(response))
            finally:
                visit.seconds_left -= time.monotonic() - started

    def _read_file(self, response: HTTPResponse) -> bytes:
        """Of a file that is refused by its headers, the body is not even read."""
        headers, most = {name.lower(): value for name, value in response.headers.itermerged()}, self.terms.most_bytes
        if response.status in (*_WHOLE_FILE, *_REDIRECTS) and (refusal := self.terms.opt_out(headers)):
            raise FetchFailure(OPT_OUT, f"an HTTP header says {refusal}")
        if response.status not in _WHOLE_FILE:
            return b""
        if (response.length_remaining or 0) > most or len(content := read_at_most(response, most + 1)) > most:
            raise FetchFailure(TOO_LARGE, f"it has more than {most:,} bytes")
        return content

    def _pace(self, address: WebAddress) -> HostPace:
        if not self._owns(site := address.site):
            raise OtherLane
        return self._paces.get(site) or self._paces.setdefault(site, HostPace(site, self.terms.rate, self.stopped))


def _read_robots(response: HTTPResponse) -> bytes:
    return read_at_most(response, ROBOTS_BYTES) if 200 <= response.status < 300 else b""


def _pause_of(response: HTTPResponse) -> float | None:
    """Retry-After, which is a number of seconds or a date."""
    with suppress(InvalidHeader, ValueError, OverflowError):
        return Retry().get_retry_after(response)
    return None


def _answered(address: WebAddress, status: int) -> str:
    phrase = next((f" ({each.phrase})" for each in HTTPStatus if each == status), "")
    return f"{address.host} answered {status}{phrase}"
