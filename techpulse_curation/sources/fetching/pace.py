"""Holds all the threads of a fetcher to one host's rate."""

import math
import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager

from techpulse_curation.sources.fetching.failures import NoAnswer

LONGEST_WAIT_SECONDS = 60
"""For a host that asks for more, with Crawl-delay or Retry-After, the run does not wait."""

_MOST_CONNECTIONS = 8
_FAILURES_IN_A_ROW = 20
_GREATEST_SLOWDOWN, _RECOVERY = 16, 0.95


def connections_at(rate: float) -> int:
    """Enough to reach the rate with a host that takes half a second for each file."""
    return min(math.ceil(rate / 2), _MOST_CONNECTIONS)


class HostPace:
    def __init__(self, host: str, rate: float, stopped: threading.Event) -> None:
        self._host, self._stopped = host, stopped
        self._interval, self._slowdown = 1 / rate, 1.0
        self._last_start = self._paused_until = -math.inf
        self._failures = 0
        self._given_up: str | None = None
        self._next_in_line, self._connections = threading.Lock(), threading.Semaphore(connections_at(rate))

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Waits until a request may begin. Raises if this run has given up on the host."""
        with self._connections:
            with self._next_in_line:
                # Another thread's answer may lengthen the wait while it lasts.
                while not self._given_up and (wait := self._next_start() - time.monotonic()) > 0:
                    if self._stopped.wait(wait):
                        break
                if self._stopped.is_set():
                    raise CancelledError
                if self._given_up:
                    raise NoAnswer(self._given_up)
                self._last_start = time.monotonic()
            yield

    def leave_at_least(self, seconds: float) -> None:
        """Between any two requests, beginning now."""
        self._interval, self._last_start = max(self._interval, seconds), time.monotonic()

    def back_off(self, seconds: float) -> None:
        """The host has said that it is busy. After the pause, the rate is half of what it was, and recovers slowly."""
        if seconds > LONGEST_WAIT_SECONDS:
            self._given_up = f"{self._host} asked to be left alone for {seconds:,.0f} seconds"
        self._paused_until = max(self._paused_until, time.monotonic() + seconds)
        self._slowdown = min(2 * self._slowdown, _GREATEST_SLOWDOWN)

    def answered(self) -> None:
        self._failures, self._slowdown = 0, max(_RECOVERY * self._slowdown, 1)

    def failed(self) -> None:
        self._failures += 1
        if self._failures >= _FAILURES_IN_A_ROW and not self._given_up:
            self._given_up = (
                f"{self._host} gave no answer for {_FAILURES_IN_A_ROW} files in a row, and was asked no more"
            )

    def _next_start(self) -> float:
        slowed = min(self._interval * self._slowdown, LONGEST_WAIT_SECONDS)
        return max(self._last_start + max(self._interval, slowed), self._paused_until)
