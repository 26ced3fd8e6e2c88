"""Objects, prefixes and globs in S3. The endpoint and the credentials come from AWS's usual settings."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, BinaryIO

from botocore.exceptions import ClientError
from fsspec.utils import glob_translate
from s3fs import S3FileSystem
from s3fs.utils import FileExpired

from techpulse_curation.errors import PassingFault, UserError, one_line
from techpulse_curation.sources.clutter import is_clutter
from techpulse_curation.sources.files import Source
from techpulse_curation.sources.local import WILDCARD
from techpulse_curation.sources.locations import MissingInput, without_secrets
from techpulse_curation.store.s3 import explained

_REQUEST_BYTES = 8 * 2**20


@dataclass(frozen=True)
class S3File:
    path: str
    size: int
    stamp: str
    splittable = True

    @property
    def location(self) -> str:
        return f"s3://{self.path}"

    @property
    def checksum(self) -> str:
        return f"etag:{self.stamp}"

    def open(self) -> BinaryIO:
        return io.BufferedReader(_SourceObject(self), _REQUEST_BYTES)


def s3_sources(location: str, store: str) -> list[Source]:
    if location != without_secrets(location):
        raise UserError(f"{without_secrets(location)}: give credentials in AWS's usual settings, not in the location")
    path = location.partition("://")[2]
    if WILDCARD.search(path.partition("/")[0]) or not path.strip("/"):
        raise UserError(f"{location} must name one bucket")
    with _explained(location):
        if single := _single_object(path):
            return [Source(path.rpartition("/")[2], single)]
        root = WILDCARD.split(path)[0].rpartition("/")[0] if WILDCARD.search(path) else path.rstrip("/")
        listed = _client().find(root, detail=True)
    wanted = re.compile(glob_translate(path.rstrip("/")))
    outside = f"{store.rstrip('/')}/" if f"{store}/".startswith(f"s3://{root}/") else "\0"
    sources = [
        Source(name, _file(info), named=False)
        for key, info in listed.items()
        if (name := key[len(root) + 1 :])
        and not (key.endswith("/") or is_clutter(name) or f"s3://{key}".startswith(outside))
        and any(wanted.match(part) for part in _with_folders(key))
    ]
    if not sources:
        raise MissingInput(f"{location} matches no objects to read")
    return sources


def _with_folders(key: str) -> list[str]:
    return [key[: slash.start()] for slash in re.finditer(r"/|\Z", key)]


def _single_object(path: str) -> S3File | None:
    if path.endswith("/") or "/" not in path:
        return None
    try:
        info = _client().info(path)
    except FileNotFoundError:
        return None
    return _file(info) if info["type"] == "file" else None


def _file(info: dict[str, Any]) -> S3File:
    return S3File(info["name"], info["size"], info["ETag"].strip('"'))


def _client() -> S3FileSystem:
    """A listing that is kept would hide new objects from a long-lived process."""
    return S3FileSystem(use_listings_cache=False)


@contextmanager
def _explained(location: str) -> Iterator[None]:
    """Lets no `OSError` out, since a reader would take that for a damaged file."""
    try:
        with explained(location), _unwrapped():
            yield
    except FileNotFoundError as error:
        raise MissingInput(f"there is no {location}") from error
    except (OSError, EOFError) as error:
        kind = PassingFault if isinstance(error, ConnectionError | TimeoutError) else UserError
        raise kind(f"cannot read {location}: {one_line(error)}") from error


@contextmanager
def _unwrapped() -> Iterator[None]:
    """s3fs hides the server's answer, which tells whether a fault may pass, behind an `OSError`."""
    try:
        yield
    except OSError as error:
        if isinstance(error.__cause__, ClientError) and not isinstance(error, FileNotFoundError):
            raise error.__cause__ from None
        raise


class _SourceObject(io.RawIOBase):
    """Fails with a `UserError`, so that no reader takes a lost connection for a damaged file."""

    def __init__(self, file: S3File) -> None:
        self._location = file.location
        with _explained(file.location):
            self._stream = _client().open(file.path, cache_type="none")
            if _file(self._stream.details) != file:
                raise self._changed()

    def _changed(self) -> UserError:
        return UserError(f"{self._location} changed during the run; run again once it is complete")

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return int(self._stream.seek(offset, whence))

    def readinto(self, buffer: Any) -> int:
        with _explained(self._location):
            try:
                return int(self._stream.readinto(buffer))
            except FileExpired:
                raise self._changed() from None
