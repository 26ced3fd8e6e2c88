"""How the runner tells its caller where it has got to."""

import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar

from techpulse_curation.core.work import Item

Progress = Callable[[str, int, int], None]
"""Hears an asset's name, and how many tasks of its present pass are done, of how many."""

task_progress: ContextVar[Callable[[int, int], None]] = ContextVar("task_progress", default=lambda done, total: None)
"""For a stage that is one long task to report its own steps. Only a task in the runner's process is heard."""

_SECONDS_BETWEEN_LINES = 10


def as_log_lines(log: Callable[[str], None]) -> Progress:
    """Logs a line when an asset's first task is done, and now and then after that."""
    last_lines: dict[str, float] = {}

    def report(asset: str, done: int, total: int) -> None:
        now = time.monotonic()
        if done and (asset not in last_lines or now - last_lines[asset] >= _SECONDS_BETWEEN_LINES):
            last_lines[asset] = now
            log(f"{asset}: {done} of {total} tasks done")

    return report


def counted(items: Iterator[Item], total: int) -> Iterator[Item]:
    report = task_progress.get()
    report(0, total)
    for done, item in enumerate(items, 1):
        report(done, total)
        yield item
