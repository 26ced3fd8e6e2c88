"""Times a call as a worker would make it."""

import time
from collections.abc import Callable
from typing import TypeVar

from threadpoolctl import threadpool_limits

Result = TypeVar("Result")


def with_cpu_seconds(work: Callable[..., Result], *arguments: object) -> tuple[Result, float]:
    """On one thread, since idle BLAS threads spin, which would count as CPU time."""
    with threadpool_limits(1):
        started = time.process_time()
        return work(*arguments), time.process_time() - started
