"""Objects, prefixes and globs in S3. The endpoint and the credentials come from AWS's usual settings."""

import io
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, BinaryIO

from fsspec.utils import glob_translate

from techpulse_curation.errors import MissingInput, UserError
from techpulse_curation.sources.clutter import is_clutter
from techpulse_curation.sources.dataset_folders import without_metadata
from techpulse_curation.sources.files import Source
from techpulse_curation.sources.local import WILDCARD
from techpulse_curation.sources.locations import without_secrets
from techpulse_curation.store import s3
from techpulse_curation.store.s3_files import S3Object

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


def s3_file(location: str) -> S3File:
    """One object. It needs no right to list the bucket."""
    bucket, _, key = _path(location).partition("/")
    try:
        head = s3.request("get_object", bucket, Key=key, Range="bytes=0-0")
    except (FileNotFoundError, EOFError) as error:
        raise MissingInput(str(error)) from error
    return S3File(f"{bucket}/{key}", int(head["ContentRange"].rpartition("/")[2]), head["ETag"].strip('"'))


def s3_sources(location: str, store: str, media: Collection[str] = ()) -> list[Source]:
    path = _path(location)
    bucket, _, key = path.partition("/")
    first = next(s3.pages(bucket, key, MaxKeys=1)).get("Contents", ()) if key and not key.endswith("/") else ()
    if first and first[0]["Key"] == key:
        return [Source(key.rpartition("/")[2], _file(bucket, first[0]))]
    root = WILDCARD.split(path)[0].rpartition("/")[0] if WILDCARD.search(path) else path.rstrip("/")
    listed = {f"{bucket}/{entry['Key']}": entry for entry in s3.objects(*s3.split_location(f"s3://{root}"))}
    wanted = re.compile(glob_translate(path.rstrip("/")))
    outside = f"{store.rstrip('/')}/" if f"{store}/".startswith(f"s3://{root}/") else "\0"
    sources = [
        Source(name, _file(bucket, entry), named=False)
        for key, entry in listed.items()
        if (name := key[len(root) + 1 :])
        and not (key.endswith("/") or is_clutter(name) or f"s3://{key}".startswith(outside))
        and any(wanted.match(part) for part in _with_folders(key))
    ]

    def find(name: str) -> S3File | None:
        return _file(bucket, entry) if (entry := listed.get(f"{root}/{name}")) else None

    if not (sources := without_metadata(sources, find, media)):
        raise MissingInput(f"{location} matches no objects to read")
    return sources


def _path(location: str) -> str:
    if location != without_secrets(location):
        raise UserError(f"{without_secrets(location)}: give credentials in AWS's usual settings, not in the location")
    path = location.partition("://")[2]
    if WILDCARD.search(path.partition("/")[0]) or not path.strip("/"):
        raise UserError(f"{location} must name one bucket")
    return path


def _with_folders(key: str) -> list[str]:
    return [key[: slash.start()] for slash in re.finditer(r"/|\Z", key)]


def _file(bucket: str, entry: dict[str, Any]) -> S3File:
    return S3File(f"{bucket}/{entry['Key']}", entry["Size"], entry["ETag"].strip('"'))


class _SourceObject(S3Object):
    def __init__(self, file: S3File) -> None:
        super().__init__(*file.path.split("/", 1), size=file.size, IfMatch=f'"{file.stamp}"')
        self._location = file.location

    def read(self, size: int = -1) -> bytes:
        """Lets no `OSError` out, since a reader would take that for a damaged file."""
        try:
            return super().read(size)
        except FileExistsError:
            raise UserError(f"{self._location} changed during the run; run again once it is complete") from None
        except OSError as error:
            raise (MissingInput if isinstance(error, FileNotFoundError) else UserError)(str(error)) from error
