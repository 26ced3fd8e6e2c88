"""One request to a web server, made in the way that the server asks for."""

import logging
import os
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any
from urllib.parse import quote, urlsplit

import requests
import urllib3
from urllib3 import Retry

from techpulse_curation.errors import MissingInput, PassingFault, UserError
from techpulse_curation.sources.connections import ConnectionTurn
from techpulse_curation.sources.locations import without_secrets
from techpulse_curation.sources.notices import warn_once

COMMON_CRAWL = "https://data.commoncrawl.org"
WIKIMEDIA = "https://dumps.wikimedia.org"

BROKEN = (requests.RequestException, urllib3.exceptions.HTTPError)

_BUSY = (408, 429, 500, 502, 503, 504)
_PATIENCE: dict[str, Any] = {"backoff_factor": 1, "backoff_max": 60, "retry_after_max": 300, "raise_on_status": False}
PATIENT = Retry(9, status_forcelist=_BUSY, **_PATIENCE)

# Or it would log each retry with the URL, secrets and all.
logging.getLogger("urllib3.connectionpool").addFilter(lambda record: not str(record.msg).startswith("Retrying"))


class Refused(UserError):
    """The server answered 401 or 403."""


class _OnceASecond(Retry):
    def get_backoff_time(self) -> float:
        return max(1, super().get_backoff_time()) if self.history else 0


def _contact() -> str:
    return quote(os.environ.get("TECHPULSE_CONTACT", "").strip(), safe="@:/+")


@dataclass(frozen=True)
class Service:
    """It is sent to the workers, which may lack this machine's environment."""

    retry: Retry = PATIENT
    connections: int | None = None
    """The most that may be open at once."""
    authorize: Callable[[requests.PreparedRequest], requests.PreparedRequest] | None = None
    """Adds credentials, which the client leaves out when it is redirected to another host."""
    contact: str = field(default_factory=_contact)

    def turn(self, url: str) -> AbstractContextManager[Any]:
        """To be held from a request until its response has been read."""
        return self._turn(url) or nullcontext()

    def get(self, url: str, *, is_first: bool = False, **headers: str) -> requests.Response:
        """Errors leave out the client's own messages, which quote the URL with its secrets."""
        # A host that cannot be reached at the outset is more likely mistyped than busy.
        retry = self.retry.new(connect=2, read=2, other=0) if is_first else self.retry
        if turn := self._turn(url):
            turn.hang_up()
        try:
            with requests.Session() as session:
                adapter = requests.adapters.HTTPAdapter(max_retries=retry)
                session.adapters.update(dict.fromkeys(session.adapters, adapter))
                session.headers.update(self._headers())
                response = session.get(url, headers=headers, auth=self.authorize, stream=True, timeout=(15, 60))
        except (*BROKEN, ValueError) as error:
            kind = PassingFault if isinstance(error, requests.ConnectionError | requests.Timeout) else UserError
            problem = type(error).__name__
        else:
            if turn:
                turn.response = response
            if response.ok or response.status_code == 416:  # The last is what an empty file says to any range.
                return response
            response.close()
            status, problem = response.status_code, f"HTTP {response.status_code}"
            if status in (404, 410):
                raise MissingInput(f"there is no {without_secrets(url)} ({problem})")
            kind = PassingFault if status in retry.status_forcelist else Refused if status in (401, 403) else UserError
        raise kind(f"cannot download {without_secrets(url)}: {problem}")

    def _turn(self, url: str) -> ConnectionTurn | None:
        return ConnectionTurn.at(_host(url), self.connections) if self.connections else None

    def _headers(self) -> dict[str, str]:
        """Offsets must count the file's own bytes."""
        agent = f"techpulse-curation/{version('techpulse-curation')}"
        return {"User-Agent": f"{agent} ({self.contact})" if self.contact else agent, "Accept-Encoding": "identity"}


def common_crawl_service() -> Service:
    """It throttles with 403 as well as 503, and asks for a second between tries."""
    return Service(_OnceASecond(9, status_forcelist=(403, *_BUSY), **_PATIENCE))


def wikimedia_service(url: str) -> Service:
    service = Service(connections=3)
    if not service.contact:
        warn_once(
            f"Wikimedia may block clients that give no contact, and none is sent to {_origin(url)}; "
            "set TECHPULSE_CONTACT to an email address or a URL"
        )
    return service


def service_at(url: str) -> Service:
    """An archive's rules also hold for a plain link to one of its files."""
    if _host(url) == _host(WIKIMEDIA):
        return wikimedia_service(url)
    return common_crawl_service() if _host(url) == _host(COMMON_CRAWL) else Service()


def _origin(url: str) -> str:
    return "/".join(without_secrets(url).split("/")[:3])


def _host(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:  # The request will say that the address is malformed.
        return ""
