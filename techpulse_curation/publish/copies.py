"""The store's notes on where its datasets were copied to, so that a takedown can name the places."""

import errno
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from techpulse_curation.errors import UserError
from techpulse_curation.store import Manifest, Storage, Versioned, fingerprint

_FOLDER = "copies"


class Copy(Versioned):
    place: str
    folders: frozenset[str]
    """The versions whose documents may be there."""


def copies(store: Storage) -> list[Copy | UserError]:
    """A damaged note stands as its error, since it must not hold up a takedown."""
    found, damaged = [], []
    for path in store.files.sizes(_FOLDER):
        try:
            found.append(Copy.parse(store.files.read(path), store.files.location(path)))
        except UserError as error:
            damaged.append(error)
    return [*sorted(found, key=lambda copy: copy.place), *damaged]


@contextmanager
def noted(
    store: Storage, place: str, manifest: Manifest, warn: Callable[[str], None], *, keeps_history: bool
) -> Iterator[None]:
    """The note comes first, since a copy that breaks off leaves some of the old dataset and some of the new."""
    path, folders = f"{_FOLDER}/{fingerprint(place)}.json", frozenset([manifest.folder])
    earlier = Copy.parse(store.files.read(path), store.files.location(path)).folders if store.files.exists(path) else ()
    try:
        store.files.write(path, Copy(place=place, folders=folders.union(earlier)).dump())
    except OSError as error:
        if not isinstance(error, PermissionError) and error.errno != errno.EROFS:
            raise
        warn(f"the store is read-only, so a later takedown will not name the copy in {place}")
        earlier = ()
    yield
    if earlier and not keeps_history:
        store.files.write(path, Copy(place=place, folders=folders).dump())
