"""An OpenAI-compatible server, asked at a bounded rate and with patience."""

import os
import random
import re
import threading
import time
from contextlib import suppress
from typing import Any

import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from techpulse_curation.errors import PassingFault, UserError
from techpulse_curation.models.endpoint_settings import API_KEY_VARIABLE, EndpointSettings

ATTEMPTS = 6
FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 120
_CONNECT_SECONDS = 10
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


class Rejected(Exception):
    """The server will not answer this request, but may answer others."""

    def __init__(self, status: int, message: str, tokens: int = 0) -> None:
        super().__init__(message)
        self.status, self.tokens = status, tokens

    @property
    def is_final(self) -> bool:
        """Otherwise the fault is the server's, and a later run asks again."""
        return 400 <= self.status < 500


class Endpoint:
    """One object serves all threads."""

    def __init__(self, recipe: EndpointSettings) -> None:
        self._url = f"{recipe.endpoint}/chat/completions"
        self._timeout = (_CONNECT_SECONDS, recipe.timeout_seconds)
        self._interval = 60 / recipe.requests_per_minute if recipe.requests_per_minute else 0
        self._key = os.environ.get(API_KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise UserError(f"{API_KEY_VARIABLE} holds a character that no key has")
        self._session = requests.Session()
        self._session.mount(self._url, requests.adapters.HTTPAdapter(pool_maxsize=recipe.concurrency))
        self._turnstile, self._closed = threading.Lock(), threading.Event()
        self._last_start = self._paused_until = -float("inf")
        self._options = recipe.request_options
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
                    raise UserError(f"take temperature out of synthetic.request_options: {rejection}") from None
                self._refused |= refused

    def no_completion(self, response: bytes, tokens: int) -> Rejected:
        return Rejected(200, self._message("200 without a chat completion", response.decode(errors="replace")), tokens)

    def _adapted(self, body: dict[str, Any]) -> dict[str, Any]:
        adapted = {name: value for name, value in body.items() if (body["model"], name) not in self._refused}
        if "max_tokens" in body.keys() - adapted.keys():
            adapted.setdefault("max_completion_tokens", self._options.get("max_tokens") or REASONING_TOKENS)
        return adapted

    def _complete(self, body: dict[str, Any]) -> bytes:
        for attempt in range(1, ATTEMPTS + 1):
            pause = FIRST_PAUSE * 2 ** (attempt - 1) * random.uniform(1, 1.25)
            try:
                response = self._post(body)
            except requests.RequestException as error:
                failure: Exception = PassingFault(f"{self._url} gave no answer ({type(error).__name__})")
            else:
                if response.status_code == 200:
                    return response.content
                failure = self._failure(response)
                if not _may_pass(response.status_code):
                    break
                if response.status_code == 429 or "Retry-After" in response.headers:
                    # The limit is on the account, so every thread holds back.
                    self._paused_until = max(self._paused_until, time.monotonic() + _asked_pause(response, pause))
                    continue
            if attempt < ATTEMPTS:
                self._closed.wait(pause)
        raise failure

    def _post(self, body: dict[str, Any]) -> requests.Response:
        with self._turnstile:
            while (delay := max(self._last_start + self._interval, self._paused_until) - time.monotonic()) > 0:
                if self._closed.wait(delay):
                    break
            self._last_start = time.monotonic()
        if self._closed.is_set():
            raise PassingFault("the run has stopped")
        return self._session.post(self._url, json=body, auth=self._sign, timeout=self._timeout, allow_redirects=False)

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
        return PassingFault(message) if _may_pass(status) else UserError(message)

    def _message(self, answer: str, said: str) -> str:
        said = said.replace(self._key, "***") if self._key else said
        return f"{self._url} answered {answer}: {' '.join(said[:200].split())}"


def _may_pass(status: int) -> bool:
    return status in (408, 429) or status >= 500


def _asked_pause(response: requests.Response, otherwise: float) -> float:
    with suppress(KeyError, InvalidHeader):
        return min(Retry().parse_retry_after(response.headers["Retry-After"]), _LONGEST_PAUSE)
    return otherwise
