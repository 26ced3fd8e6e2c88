"""A running job leaves a note in the store, so that `prune` spares what it needs. Nothing ever waits for a note."""

import os
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

from techpulse_curation.errors import UserError
from techpulse_curation.store import Origin, Storage, Versioned

_FOLDER = "jobs"
_SECONDS_BETWEEN_HEARTBEATS = 60
SECONDS_UNTIL_PRESUMED_DEAD = 15 * 60


class JobNote(Versioned):
    asset: str
    crawl: str
    folder: str
    input_digests: frozenset[str]
    host: str
    pid: int


@contextmanager
def announced(store: Storage, origin: Origin) -> Iterator[None]:
    path = f"{_FOLDER}/{uuid.uuid4().hex}.json"
    note = JobNote(
        asset=origin.asset,
        crawl=origin.crawl,
        folder=store.version_folder(origin),
        input_digests=frozenset(origin.inputs.values()),
        host=socket.gethostname(),
        pid=os.getpid(),
    ).dump()
    ended = threading.Event()

    def beat() -> None:
        while not ended.wait(_SECONDS_BETWEEN_HEARTBEATS):
            with suppress(OSError, UserError):  # The next beat may get through.
                store.files.write(path, note)

    store.files.write(path, note)
    heart = threading.Thread(target=beat, daemon=True)
    heart.start()
    try:
        yield
    finally:
        ended.set()
        heart.join()
        store.files.remove(path)


def running_jobs(store: Storage) -> list[JobNote]:
    return [job for _, job, alive in _notes(store) if alive]


def remove_notes_of_the_dead(store: Storage) -> None:
    for path, _, alive in _notes(store):
        if not alive:
            store.files.remove(path)


def _notes(store: Storage) -> Iterator[tuple[str, JobNote, bool]]:
    for path, written in store.files.modified(_FOLDER).items():
        try:
            job = JobNote.parse(store.files.read(path), store.files.location(path))
        except FileNotFoundError:  # It has just ended.
            continue
        killed = job.host == socket.gethostname() and not psutil.pid_exists(job.pid)
        yield path, job, not killed and time.time() - written < SECONDS_UNTIL_PRESUMED_DEAD
