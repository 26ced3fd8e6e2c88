"""Times a call as a worker would make it."""

import time
from collections.abc import Callable
from typing import TypeVar

import psutil
from threadpoolctl import threadpool_limits

Result = TypeVar("Result")


def with_cpu_seconds(work: Callable[..., Result], *arguments: object) -> tuple[Result, float]:
    """On one thread, since idle BLAS threads spin, which would count as CPU time."""
    with threadpool_limits(1):
        started = _cpu_seconds()
        return work(*arguments), _cpu_seconds() - started


def _cpu_seconds() -> float:
    """With that of the child in which steps are isolated."""
    return time.process_time() + sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())
