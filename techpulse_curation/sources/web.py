"""Files on the web. They are streamed, and a broken download goes on where it stopped."""

import hashlib
import io
import logging
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from typing import Any, BinaryIO, Self
from urllib.parse import quote, unquote, urlsplit

import requests
import urllib3
from urllib3 import Retry

from techpulse_curation.errors import MissingInput, PassingFault, UserError
from techpulse_curation.sources.files import Source
from techpulse_curation.sources.locations import without_secrets

# Common Crawl asks for no more than a request a second.
PATIENT = Retry(
    9,
    status_forcelist=(408, 429, 500, 502, 503, 504),
    backoff_factor=1,
    backoff_max=60,
    retry_after_max=300,
    raise_on_status=False,
)
# A host that cannot be reached at the outset is more likely mistyped than busy.
_AT_FIRST = PATIENT.new(connect=2, read=2, other=0)
# Or it would log each retry with the URL, secrets and all.
logging.getLogger("urllib3.connectionpool").addFilter(lambda record: not str(record.msg).startswith("Retrying"))

_BROKEN = (requests.RequestException, urllib3.exceptions.HTTPError)
_RESUMPTIONS = 11
_BUFFER_BYTES = 2**16


@dataclass(frozen=True)
class WebFile:
    url: str = field(repr=False)
    size: int
    stamp: str | None = None
    checksum: str | None = None
    """One that begins with `sha1:` is checked against the download."""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)
    splittable = False

    @classmethod
    def probe(cls, url: str) -> Self:
        """Asks for one byte, because a signed URL allows GET but not HEAD."""
        with get(url, _AT_FIRST, Range="bytes=0-0") as response:
            size, stamp = _total_size(response), _stamp(response)
            headers = {name.lower(): value for name, value in response.headers.items()}
        if size is None:
            with get(url, _AT_FIRST) as response:
                size = sum(map(len, _body(response, url)))
        file = cls(url, size, stamp, headers=headers)
        return replace(file, checksum=f"{stamp} size:{size}") if stamp and stamp.startswith("etag:") else file

    @property
    def location(self) -> str:
        return without_secrets(self.url)

    def open(self) -> BinaryIO:
        return io.BufferedReader(_Download(self), _BUFFER_BYTES)


def web_source(url: str) -> Source:
    file = WebFile.probe(url)
    if "html" in file.headers.get("content-type", ""):  # A page's address is part of what it is.
        return Source(file.location.partition("://")[2], file, url=file.location, headers=file.headers)
    address = urlsplit(file.location)
    name = unquote(address.path).rstrip("/").rpartition("/")[2] or "index"
    return Source(f"{name}?{address.query}" if address.query else name, file)


def get(url: str, retry: Retry, **headers: str) -> requests.Response:
    """Errors leave out the client's own messages, which quote the URL with its secrets."""
    try:
        with requests.Session() as session:
            session.adapters.update(dict.fromkeys(session.adapters, requests.adapters.HTTPAdapter(max_retries=retry)))
            response = session.get(url, headers=_usual_headers() | headers, stream=True, timeout=(15, 60))
    except (*_BROKEN, ValueError) as error:
        passing, problem = isinstance(error, requests.ConnectionError | requests.Timeout), type(error).__name__
    else:
        if response.ok or response.status_code == 416:  # The last is what an empty file says to any range.
            return response
        response.close()
        passing, problem = response.status_code in retry.status_forcelist, f"HTTP {response.status_code}"
        if response.status_code in (404, 410):
            raise MissingInput(f"there is no {without_secrets(url)} ({problem})")
    raise (PassingFault if passing else UserError)(f"cannot download {without_secrets(url)}: {problem}")


def _usual_headers() -> dict[str, str]:
    """Wikimedia blocks clients that do not say who they are. Offsets must count the file's own bytes."""
    agent = f"techpulse-curation/{version('techpulse-curation')}"
    contact = quote(os.environ.get("TECHPULSE_CONTACT", ""), safe="@:/+")
    return {"User-Agent": f"{agent} ({contact})" if contact else agent, "Accept-Encoding": "identity"}


def _total_size(response: requests.Response) -> int | None:
    if response.status_code == 416:
        return 0
    header = "Content-Range" if response.status_code == 206 else "Content-Length"
    total = response.headers.get(header, "").rpartition("/")[2]
    return int(total) if total.isdecimal() else None


def _stamp(response: requests.Response) -> str | None:
    if etag := response.headers.get("ETag", "").removeprefix("W/").strip('"'):
        return f"etag:{etag}"
    modified = response.headers.get("Last-Modified")
    return modified and f"{_total_size(response)}:{modified}"


def _body(response: requests.Response, url: str) -> Iterator[bytes]:
    try:
        yield from response.raw.stream(_BUFFER_BYTES, decode_content=False)
    except _BROKEN:
        raise PassingFault(f"cannot download {without_secrets(url)}: it broke off, and its size is not given") from None


class _Download(io.RawIOBase):
    def __init__(self, file: WebFile) -> None:
        self._file = file
        self._position = 0
        self._response: requests.Response | None = None
        self._response_position = 0
        self._sha1 = hashlib.sha1(usedforsecurity=False)
        self._hashed = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._file.size)[whence]
        if position < self._response_position or position > self._response_position + 2**20:
            self._disconnect()
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        wanted = min(len(buffer), self._file.size - self._position)
        if wanted <= 0:
            return 0
        retry = PATIENT.new(total=None)
        for _ in range(_RESUMPTIONS):
            retry.sleep()
            if content := self._receive(wanted):
                self._verify(content)
                buffer[: len(content)] = content
                self._position += len(content)
                return len(content)
            self._disconnect()
            retry = retry.increment()
        progress = f"{self._position:,} of {self._file.size:,} bytes"
        raise PassingFault(f"cannot download {self._file.location}: it keeps ending after {progress}")

    def close(self) -> None:
        self._disconnect()
        super().close()

    def _receive(self, wanted: int) -> bytes:
        """Empty if the connection broke."""
        if self._response is None:
            self._response = self._connect()
        try:
            while True:
                behind = self._position - self._response_position  # A server may ignore ranges.
                content: bytes = self._response.raw.read1(min(behind, 2**20) or wanted, decode_content=False)
                self._response_position += len(content)
                if not content or not behind:
                    return content
        except _BROKEN:
            return b""

    def _connect(self) -> requests.Response:
        file = self._file
        response = get(file.url, PATIENT, **({"Range": f"bytes={self._position}-"} if self._position else {}))
        size, stamp = _total_size(response), _stamp(response)
        # A page that is made on request has a new date each time. That matters only where two answers are joined.
        must_match = file.stamp and (file.stamp.startswith("etag:") or self._position)
        if size not in (None, file.size) or (must_match and stamp != file.stamp):
            response.close()
            raise UserError(f"{file.location} is not the file that was listed: its size, ETag or date differs")
        self._response_position = self._position if response.status_code == 206 else 0
        return response

    def _disconnect(self) -> None:
        if self._response is not None:
            self._response.close()
            self._response = None

    def _verify(self, content: bytes) -> None:
        file = self._file
        if not (file.checksum or "").startswith("sha1:") or self._position > self._hashed:
            return
        unseen = content[self._hashed - self._position :]
        self._sha1.update(unseen)
        self._hashed += len(unseen)
        if self._hashed == file.size and f"sha1:{self._sha1.hexdigest()}" != file.checksum:
            raise UserError(f"{file.location} does not have its published checksum; run again, or use another mirror")
