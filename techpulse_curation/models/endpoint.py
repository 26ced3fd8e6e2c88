"""An OpenAI-compatible server, asked at a bounded rate and with patience."""

import os
import re
import threading
import time
from contextlib import suppress
from typing import Any, Self

import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from techpulse_curation.errors import PassingFault, UserError
from techpulse_curation.models.endpoint_settings import API_KEY_VARIABLE, EndpointSettings

ATTEMPTS = 6
FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 120
_CONNECT_SECONDS = 10
_MAY_PASS = (408, 429, *range(500, 600))
# These may be about one document, such as one that is too long. Any other failure would meet every request.
_ABOUT_THE_REQUEST = (400, 413, 422, 500)
# Some services answer 400 for an empty account, a wrong key or a model that is not ready.
_ABOUT_THE_SERVICE = re.compile(
    r"credit|quota|billing|balance|payment|funds|budget|(?:rate|usage|spend\w*).?limit|api.?key|account|subscription"
    r"|arrear|not (?:loaded|ready)|loading|overloaded|unavailable|try again later",
    re.IGNORECASE,
)
_ABOUT_THE_DOCUMENT = re.compile(r"context|too long|content.?(?:policy|filter|manage)", re.IGNORECASE)
_UNSUPPORTED = re.compile(r"unsupported|not support", re.IGNORECASE)

REASONING_TOKENS = 8192
"""The default limit for a reasoning model, whose thinking counts towards it."""

REJECTIONS_IN_A_ROW = 12
"""So many show that the fault is not with the documents."""


class Rejected(Exception):
    """The server will not answer this request, but may answer others."""

    def __init__(self, status: int, message: str, tokens: int = 0) -> None:
        super().__init__(message)
        self.status, self.tokens = status, tokens

    @property
    def is_final(self) -> bool:
        """Otherwise the fault is the server's, and a later run asks again."""
        return 400 <= self.status < 500


class _InTurn(Retry):
    """urllib3 decides whether and when to try again. A retry then waits its turn like any other request."""

    endpoint: "Endpoint"

    def new(self, **changes: Any) -> Self:
        retry = super().new(**changes)
        retry.endpoint = self.endpoint
        return retry

    def sleep(self, response: Any = None) -> None:
        asked = None
        with suppress(InvalidHeader):
            asked = response and self.get_retry_after(response)
        pause = asked or self.get_backoff_time()
        self.endpoint.wait_for_turn(pause, for_all=bool(asked or (response and response.status == 429)))


class Endpoint:
    """One object serves all threads."""

    def __init__(self, recipe: EndpointSettings, key_prefix: str) -> None:
        self._url = f"{recipe.endpoint}/chat/completions"
        self._timeout = (_CONNECT_SECONDS, recipe.timeout_seconds)
        self._interval = 60 / recipe.requests_per_minute if recipe.requests_per_minute else 0
        self._key = os.environ.get(API_KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise UserError(f"{API_KEY_VARIABLE} holds a character that no key has")
        self._session = requests.Session()
        retry = _InTurn(
            ATTEMPTS - 1,
            allowed_methods=None,
            status_forcelist=_MAY_PASS,
            backoff_factor=FIRST_PAUSE,
            backoff_jitter=FIRST_PAUSE,
            retry_after_max=_LONGEST_PAUSE,
            raise_on_status=False,
        )
        retry.endpoint = self
        self._session.mount(
            self._url, requests.adapters.HTTPAdapter(pool_maxsize=recipe.concurrency, max_retries=retry)
        )
        self._turnstile, self._closed = threading.Lock(), threading.Event()
        self._last_start = self._paused_until = -float("inf")
        self._options, self._key_prefix = recipe.request_options, key_prefix
        self._refused: set[tuple[str, str]] = set()
        """Each model with a field that it does not take."""

    def close(self) -> None:
        """Wakes the threads that wait for a turn. Requests that are under way still get their replies."""
        self._closed.set()
        self._session.close()

    def complete(self, body: dict[str, Any]) -> bytes:
        """Reasoning models refuse `max_tokens` and `temperature`. A list of them would age, so the server decides."""
        while True:
            sent = self._adapted(body)
            try:
                return self._complete(sent)
            except Rejected as rejection:
                said = str(rejection) if rejection.is_final and _UNSUPPORTED.search(str(rejection)) else ""
                refused = {
                    (body["model"], name) for name in ("max_tokens", "temperature") if name in sent and name in said
                }
                if not refused:
                    raise
                if (body["model"], "temperature") in refused and self._options.get("temperature") is not None:
                    key = f"{self._key_prefix}request_options"
                    raise UserError(f"take temperature out of {key}: {rejection}") from None
                self._refused |= refused

    def no_completion(self, response: bytes, tokens: int) -> Rejected:
        return Rejected(200, self._message("200 without a chat completion", response.decode(errors="replace")), tokens)

    def _adapted(self, body: dict[str, Any]) -> dict[str, Any]:
        adapted = {name: value for name, value in body.items() if (body["model"], name) not in self._refused}
        if "max_tokens" in body.keys() - adapted.keys():
            adapted.setdefault("max_completion_tokens", self._options.get("max_tokens") or REASONING_TOKENS)
        return adapted

    def _complete(self, body: dict[str, Any]) -> bytes:
        self.wait_for_turn()
        try:
            response = self._session.post(
                self._url, json=body, auth=self._sign, timeout=self._timeout, allow_redirects=False
            )
        except requests.RequestException as error:
            raise PassingFault(f"{self._url} gave no answer ({type(error).__name__})") from None
        if response.status_code != 200:
            raise self._failure(response)
        return response.content

    def wait_for_turn(self, pause: float = 0, *, for_all: bool = False) -> None:
        if for_all:  # A limit is on the account, so every thread holds back.
            self._paused_until = max(self._paused_until, time.monotonic() + pause)
        self._closed.wait(pause)
        with self._turnstile:
            while (delay := max(self._last_start + self._interval, self._paused_until) - time.monotonic()) > 0:
                if self._closed.wait(delay):
                    break
            self._last_start = time.monotonic()
        if self._closed.is_set():
            raise PassingFault("the run has stopped")

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"
        return request

    def _failure(self, response: requests.Response) -> Exception:
        status = response.status_code
        if status in (401, 403):  # Servers quote the key, or part of it, in these.
            return UserError(f"{self._url} answered {status}; check {API_KEY_VARIABLE}")
        message = self._message(str(status), response.text)
        said = response.text[:500]
        meets_all = status < 500 and _ABOUT_THE_SERVICE.search(said) and not _ABOUT_THE_DOCUMENT.search(said)
        if status in _ABOUT_THE_REQUEST and not meets_all:
            return Rejected(status, message)
        return PassingFault(message) if status in _MAY_PASS else UserError(message)

    def _message(self, answer: str, said: str) -> str:
        said = said.replace(self._key, "***") if self._key else said
        return f"{self._url} answered {answer}: {' '.join(said[:200].split())}"
