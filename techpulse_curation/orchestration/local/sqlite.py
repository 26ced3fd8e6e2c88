"""Dagster's SQLite databases under a command: no wait for the disk after each event, and one line if it is full."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from sqlalchemy import event
from sqlalchemy.pool import Pool

from techpulse_curation.errors import UserError

_DISK_FAULTS = ("database or disk is full", "disk I/O error", "unable to open database file", "a readonly database")


@contextmanager
def synced_at_the_end() -> Iterator[None]:
    """Dagster connects anew for each event, and SQLite syncs at each commit and when its last connection closes.

    With a write-ahead log, neither is needed to keep a database whole. A power cut can lose the run's latest events.
    """
    held: set[str] = set()

    def on_connect(connection: object, _: object) -> None:
        if not isinstance(connection, sqlite3.Connection) or _pragma(connection, "journal_mode") != "wal":
            return
        connection.execute("PRAGMA synchronous = NORMAL")
        if (path := _pragma(connection, "database_list")) not in held:
            held.add(path)
            idle = cleanup.enter_context(closing(sqlite3.connect(path, check_same_thread=False)))
            _pragma(idle, "journal_mode")  # A connection opens its file only when it is first used.

    with ExitStack() as cleanup:
        event.listen(Pool, "connect", on_connect)
        cleanup.callback(event.remove, Pool, "connect", on_connect)
        yield


@contextmanager
def disk_faults_explained() -> Iterator[None]:
    """Goes by the words, since an error within a step comes back from Dagster as text."""
    try:
        yield
    except Exception as error:
        if fault := next((each for each in _DISK_FAULTS if each in str(error)), None):
            raise UserError(f"cannot write Dagster's log ({fault}); make room on its disk, and run again") from error
        raise


def _pragma(connection: sqlite3.Connection, name: str) -> str:
    return str(connection.execute(f"PRAGMA {name}").fetchall()[0][-1])
