"""Holds all threads and processes of this machine, and all workers of a cluster, to a host's limit of connections."""

import logging
import os
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from itertools import count
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

from filelock import FileLock, Timeout
from requests import Response

from techpulse_curation.errors import UserError

# A server goes on counting a connection until it has noticed the end.
LINGER_SECONDS = 0.25
_POLL_SECONDS = 0.1
_POLLS_IN_SILENCE = 100

_per_thread = threading.local()


class ConnectionTurn:
    """A thread's right to one connection, for which `with` waits.

    Nested blocks share it, and each request ends the one before. A reader that opens its file twice would otherwise
    wait for a second turn while it holds the first, and so would all the others.
    """

    def __init__(self, host: str, most: int) -> None:
        self._host, self._most = host, most
        self._depth, self._locks = 0, ExitStack()
        self.response: Response | None = None

    @classmethod
    def at(cls, host: str, most: int) -> Self:
        turn: Self = vars(_per_thread).setdefault(host, cls(host, most))
        return turn

    def __enter__(self) -> None:
        if not self._depth:
            with ExitStack() as locks:
                locks.enter_context(_cluster_lease(self._host, self._most))
                locks.enter_context(_machine_lock(self._host, self._most))
                self._locks = locks.pop_all()
        self._depth += 1

    def __exit__(self, *_: object) -> None:
        self._depth -= 1
        if not self._depth:
            with self._locks:
                self.hang_up()

    def hang_up(self) -> None:
        response, self.response = self.response, None
        if response is not None:
            response.close()
            time.sleep(LINGER_SECONDS)


def _cluster_lease(host: str, most: int) -> AbstractContextManager[Any]:
    """A cluster's machines usually share one public address."""
    if not _in_a_worker():
        return nullcontext()
    from distributed import Semaphore

    lease: AbstractContextManager[Any] = Semaphore(most, f"techpulse-{host}")
    return lease


def _in_a_worker() -> bool:
    if distributed := sys.modules.get("distributed"):
        with suppress(ValueError):
            return bool(distributed.get_worker())
    return False


@contextmanager
def _machine_lock(host: str, most: int) -> Iterator[None]:
    """The system frees the lock of a process that is killed."""
    paths = (lock_folder() / f"techpulse-{quote(host, safe='')}-{number}.lock" for number in range(most))
    locks = [FileLock(path, mode=0o666, thread_local=False) for path in paths]
    for polls in count():
        if held := next(filter(_try_to_take, locks), None):
            try:
                yield
            finally:
                held.release()
            return
        if polls == _POLLS_IN_SILENCE and not _in_a_worker():
            logging.getLogger(__name__).warning("waiting for one of the %d connections that %s allows", most, host)
        time.sleep(_POLL_SECONDS)


def _try_to_take(lock: Any) -> bool:
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return False
    except OSError as error:
        raise UserError(f"cannot count connections with the lock {lock.lock_file}: {error.strerror}") from error
    return True


def lock_folder() -> Path:
    """One for all users and jobs, though each may have its own TMPDIR."""
    return Path("/tmp" if os.name == "posix" and os.access("/tmp", os.W_OK) else tempfile.gettempdir())
