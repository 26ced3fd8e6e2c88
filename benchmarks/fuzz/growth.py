"""Tells whether a function's time grows faster than its input."""

import signal
import time
from collections.abc import Callable
from typing import NamedTuple

HANG_SECONDS = 10

_QUICK_SECONDS = 0.002
_FACTOR = 4
_MOST_GROWTH = 9  # Linear time grows 4 times, and quadratic time 16.


class Hang(BaseException):
    """Not an `Exception`, which the function might catch."""


class Input(NamedTuple):
    """A text whose middle can be repeated."""

    start: str
    unit: str = ""
    end: str = ""

    def grown(self, size: int) -> str:
        return self.start + self.unit * (size // max(len(self.unit), 1)) + self.end


def cpu_seconds(function: Callable[[str], object], text: str) -> float:
    def interrupt(*_: object) -> None:
        raise Hang

    previous = signal.signal(signal.SIGVTALRM, interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, HANG_SECONDS)
    started = time.thread_time()
    try:
        function(text)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
    return time.thread_time() - started


def is_linear(function: Callable[[str], object], text: Input, size: int) -> bool:
    """Steep growth must show twice in a row, which a busy machine or a limit that begins to apply does not fake."""
    try:
        seconds = cpu_seconds(function, text.grown(size))
        if seconds < _QUICK_SECONDS or not text.unit:
            return True
        smaller = cpu_seconds(function, text.grown(size // _FACTOR))
        if seconds < _MOST_GROWTH * smaller:
            return True
        # A pause only ever adds time, so the quicker of two runs is the truer.
        return any(cpu_seconds(function, text.grown(size * _FACTOR)) < _MOST_GROWTH * seconds for _ in range(2))
    except Hang:
        return False
