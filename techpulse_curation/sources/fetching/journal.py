"""What has become of each address so far. It lies in a version's scratch folder, and is how a killed run resumes."""

import hashlib
import json
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from techpulse_curation.sources.fetching.failures import FetchFailure, NoAnswer
from techpulse_curation.store import FORGOTTEN, Storage
from techpulse_curation.urls import without_user

Reference = dict[str, Any]
"""A value of the column `payload`: a file that the store has already."""

Download = bytes | Reference | FetchFailure


class StoredRobots(NamedTuple):
    content: bytes
    read_at: float


def url_hash(url: str) -> str:
    """It is stored, and a weak password could be guessed from a hash that it had gone into."""
    return hashlib.blake2b(without_user(url.strip()).encode(), digest_size=12).hexdigest()


@dataclass(frozen=True)
class Journal:
    """A file for each address, by its `url_hash`: a line of JSON, and then the content."""

    store: Storage
    folder: str

    def is_settled(self, key: str) -> bool:
        """A run that resumes asks again after a failure that may have passed."""
        return self.store.files.exists(self._path("settled", key))

    def record(self, key: str, download: Download) -> None:
        if isinstance(download, FetchFailure):
            kind = "open" if download.may_pass or download.reason == FORGOTTEN else "settled"
            self._write(self._path(kind, key), {"failure": [download.reason, download.detail]})
        elif isinstance(download, bytes):
            self._write(self._path("settled", key), {}, download)
        else:
            self._write(self._path("settled", key), {"payload": download})

    def download(self, key: str) -> Download:
        found = self._read(self._path("settled", key)) or self._read(self._path("open", key))
        if found is None:
            return NoAnswer("its download was lost when a run was interrupted")
        head, content = found
        return FetchFailure(*head["failure"]) if "failure" in head else head.get("payload", content)

    def record_robots(self, origin: str, content: bytes) -> StoredRobots:
        robots = StoredRobots(content, time.time())
        self._write(self._path("robots", url_hash(origin)), {"read_at": robots.read_at}, content)
        return robots

    def robots(self, origin: str) -> StoredRobots | None:
        found = self._read(self._path("robots", url_hash(origin)))
        return StoredRobots(found[1], found[0]["read_at"]) if found else None

    def _path(self, kind: str, key: str) -> str:
        return f"{self.folder}/{kind}/{key[:2]}/{key}"

    def _write(self, path: str, head: dict[str, Any], content: bytes = b"") -> None:
        self.store.files.write(path, json.dumps(head | {"size": len(content)}).encode() + b"\n" + content)

    def _read(self, path: str) -> tuple[dict[str, Any], bytes] | None:
        with suppress(FileNotFoundError, ValueError):  # A power cut can leave a renamed file empty, or short.
            line, _, content = self.store.files.read(path).partition(b"\n")
            if (head := json.loads(line))["size"] == len(content):
                return head, content
        return None
