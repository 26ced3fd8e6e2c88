"""Lists drops: the folders or S3 prefixes directly under one location, each of them a crawl's files."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, Protocol

from techpulse_curation.errors import UserError
from techpulse_curation.places import expanded
from techpulse_curation.sources.clutter import is_clutter
from techpulse_curation.store import fingerprint
from techpulse_curation.store.s3 import client, explained, split_location

MARKER = "_SUCCESS"


@dataclass(frozen=True)
class Entry:
    path: str
    """Within the drop. Empty for a file that lies beside the drops."""
    content: str
    """Changes whenever the content may have."""
    written: float


@dataclass(frozen=True)
class Drop:
    name: str
    entries: list[Entry]

    @property
    def is_folder(self) -> bool:
        return not any(entry.path == "" for entry in self.entries)

    @property
    def is_marked(self) -> bool:
        return any(entry.path == MARKER for entry in self.entries)

    @property
    def state(self) -> str:
        """Changes with any write, even to a marker or to a copying tool's temporary file."""
        return fingerprint(sorted((entry.path, entry.content, entry.written) for entry in self.entries))

    @property
    def files(self) -> frozenset[str]:
        """A hash of the name and content of each file that `raw` would read."""
        return frozenset(fingerprint([each.path, each.content]) for each in self.entries if not is_clutter(each.path))


class Inbox(Protocol):
    def location(self, name: str) -> str: ...

    def names(self) -> list[str]: ...

    def look_at(self, name: str) -> Drop: ...

    def drops(self, after: str) -> Iterator[Drop]:
        """Lazily, and in a fixed order, from the one that follows the name `after`."""

    def is_receiving(self, name: str) -> bool:
        """Whether a file is on its way that no listing shows yet."""


def inbox_at(location: str) -> Inbox:
    if location.lower().startswith("s3://"):
        return S3Inbox(location)
    folder = expanded(location).resolve()
    if not folder.is_dir():
        raise UserError(f"drops are watched in a folder or under s3://BUCKET/PREFIX, and there is no folder {folder}")
    return LocalInbox(folder)


@dataclass(frozen=True)
class LocalInbox:
    folder: Path

    def location(self, name: str) -> str:
        return str(self.folder / name)

    def names(self) -> list[str]:
        return sorted(entry.name for entry in self.folder.iterdir())

    def look_at(self, name: str) -> Drop:
        root = self.folder / name
        if root.is_file():
            return Drop(name, [Entry("", "", 0)])
        entries = []
        for file in (Path(parent, each) for parent, _, names in os.walk(root) for each in names):
            with suppress(OSError):  # It was renamed or deleted meanwhile.
                status = file.stat()
                # Copying tools put the time of modification back, but none can do that with the time of change.
                content = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
                entries.append(Entry(file.relative_to(root).as_posix(), content, status.st_mtime))
        return Drop(name, entries)

    def drops(self, after: str) -> Iterator[Drop]:
        return (self.look_at(name) for name in self.names() if name > after)

    def is_receiving(self, name: str) -> bool:
        return False


class S3Inbox:
    """dagster-aws's own `get_objects` goes by timestamps, and so misses old ones, ties and replaced files."""

    def __init__(self, location: str) -> None:
        self._bucket, self._prefix = split_location(location)

    def location(self, name: str) -> str:
        return f"s3://{self._bucket}/{self._prefix}{name}/"

    def names(self) -> list[str]:
        folders = self._list("list_objects_v2", "CommonPrefixes", Prefix=self._prefix, Delimiter="/")
        return sorted(folder["Prefix"][len(self._prefix) : -1] for folder in folders)

    def look_at(self, name: str) -> Drop:
        return self._drop(name, self._list("list_objects_v2", "Contents", Prefix=f"{self._prefix}{name}/"))

    def drops(self, after: str) -> Iterator[Drop]:
        # One listing for all of them, so that a thousand small drops cost a few requests. "0" follows "/".
        start = {"StartAfter": f"{self._prefix}{after}0"} if after else {}
        objects = self._list("list_objects_v2", "Contents", Prefix=self._prefix, **start)
        for (name, _), group in groupby(objects, lambda each: each["Key"][len(self._prefix) :].partition("/")[:2]):
            yield self._drop(name, group)

    def is_receiving(self, name: str) -> bool:
        return any(self._list("list_multipart_uploads", "Uploads", Prefix=f"{self._prefix}{name}/"))

    def _drop(self, name: str, objects: Iterable[dict[str, Any]]) -> Drop:
        start = len(f"{self._prefix}{name}/")
        files = (each for each in objects if not each["Key"].endswith("/"))
        return Drop(
            name, [Entry(each["Key"][start:], each["ETag"], each["LastModified"].timestamp()) for each in files]
        )

    def _list(self, operation: str, part: str, **arguments: str) -> Iterator[dict[str, Any]]:
        with explained(f"s3://{self._bucket}/{arguments['Prefix']}"):
            for page in client().get_paginator(operation).paginate(Bucket=self._bucket, **arguments):
                yield from page.get(part, ())
