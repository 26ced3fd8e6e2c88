"""Drops under a prefix in S3."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from techpulse_curation.orchestration.sensors.drops import Drop, Entry
from techpulse_curation.store.s3 import client, explained, split_location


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
