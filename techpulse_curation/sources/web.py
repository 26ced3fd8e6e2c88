"""Files on the web. They are streamed, and a broken download goes on where it stopped."""

import hashlib
import io
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from typing import Any, BinaryIO, Self
from urllib.parse import unquote, urlsplit

import requests
from urllib3 import Retry

from techpulse_curation.errors import PassingFault, UserError
from techpulse_curation.sources.files import Source
from techpulse_curation.sources.locations import without_secrets
from techpulse_curation.sources.services import BROKEN, Service, service_at

_RESUMPTIONS = 11
_BUFFER_BYTES = 2**16
_LARGEST_RANGE_BYTES = 2**26
_PUBLISHED_HASHES = ("sha1", "sha256")


@dataclass(frozen=True)
class WebFile:
    url: str = field(repr=False)
    size: int
    stamp: str | None = None
    checksum: str | None = None
    """One that begins with `sha1:` or `sha256:` is checked against the download."""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)
    service: Service = field(default_factory=Service, repr=False, compare=False)
    splittable: bool = False
    """If so, it is fetched in ranges, which grow for as long as it is read in order."""

    @classmethod
    def probe(cls, url: str, service: Service, *, is_first: bool = True) -> Self:
        """Asks for one byte, because a signed URL allows GET but not HEAD."""
        with service.turn(url):
            with service.get(url, is_first=is_first, Range="bytes=0-0") as response:
                size, stamp = _total_size(response), _stamp(response)
                headers = {name.lower(): value for name, value in response.headers.items()}
            if size is None:
                with service.get(url, is_first=is_first) as response:
                    size = sum(map(len, _body(response, url)))
        file = cls(url, size, stamp, headers=headers, service=service)
        return replace(file, checksum=f"{stamp} size:{size}") if stamp and stamp.startswith("etag:") else file

    @property
    def location(self) -> str:
        return without_secrets(self.url)

    def open(self) -> BinaryIO:
        return io.BufferedReader(_Download(self), _BUFFER_BYTES)

    def request(self, url: str, **headers: str) -> requests.Response:
        return self.service.get(url, is_first=False, **headers)


def web_source(url: str) -> Source:
    file = WebFile.probe(url, service_at(url))
    if "html" in file.headers.get("content-type", ""):  # A page's address is part of what it is.
        return Source(file.location.partition("://")[2], file, url=file.location, headers=file.headers)
    address = urlsplit(file.location)
    name = unquote(address.path).rstrip("/").rpartition("/")[2] or "index"
    return Source(f"{name}?{address.query}" if address.query else name, file)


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
    except BROKEN:
        raise PassingFault(f"cannot download {without_secrets(url)}: it broke off, and its size is not given") from None


class _Download(io.RawIOBase):
    def __init__(self, file: WebFile) -> None:
        self._file = file
        self._position = 0
        self._response: requests.Response | None = None
        self._response_position = 0
        self._range_stop, self._range_bytes = -1, 0
        self._redirect: str | None = None
        kind = (file.checksum or "").partition(":")[0]
        self._hash = hashlib.new(kind, usedforsecurity=False) if kind in _PUBLISHED_HASHES else None
        self._hashed = 0
        self._turn = ExitStack()
        self._turn.enter_context(file.service.turn(file.url))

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
        retry = self._file.service.retry.new(total=None)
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
        self._turn.close()
        super().close()

    def _receive(self, wanted: int) -> bytes:
        """Empty if the connection broke."""
        if self._response is None or self._position >= self._range_stop:
            self._disconnect()
            self._response = self._connect(wanted)
        try:
            while True:
                behind = self._position - self._response_position  # A server may ignore ranges.
                content: bytes = self._response.raw.read1(min(behind, 2**20) or wanted, decode_content=False)
                self._response_position += len(content)
                if not content or not behind:
                    return content
        except BROKEN:
            return b""

    def _connect(self, wanted: int) -> requests.Response:
        file, start = self._file, self._position
        if file.splittable:
            grown = min(2 * self._range_bytes, _LARGEST_RANGE_BYTES) if start == self._range_stop else 0
            self._range_bytes = max(wanted, grown)
            self._range_stop = min(start + self._range_bytes, file.size)
            response = self._request_range(f"bytes={start}-{self._range_stop - 1}")
        else:
            response = file.request(file.url, **({"Range": f"bytes={start}-"} if start else {}))
        if not (file.splittable and response.status_code == 206):
            self._range_stop = file.size
        size, stamp = _total_size(response), _stamp(response)
        # A page that is made on request has a new date each time. That matters only where two answers are joined.
        must_match = file.stamp and (file.stamp.startswith("etag:") or self._position)
        if size not in (None, file.size) or (must_match and stamp != file.stamp):
            response.close()
            raise UserError(f"{file.location} is not the file that was listed: its size, ETag or date differs")
        self._response_position = self._position if response.status_code == 206 else 0
        return response

    def _request_range(self, byte_range: str) -> requests.Response:
        """Goes straight to where the last request was sent, until that link expires. The Hub rations redirects."""
        if self._redirect:
            with suppress(UserError):
                return Service(Retry(0)).get(self._redirect, Range=byte_range)
        response = self._file.request(self._file.url, Range=byte_range)
        self._redirect = None if "Authorization" in response.request.headers or not response.history else response.url
        return response

    def _disconnect(self) -> None:
        if self._response is not None:
            self._response.close()
            self._response = None

    def _verify(self, content: bytes) -> None:
        file = self._file
        if self._hash is None or self._position > self._hashed:
            return
        unseen = content[self._hashed - self._position :]
        self._hash.update(unseen)
        self._hashed += len(unseen)
        if self._hashed == file.size and f"{self._hash.name}:{self._hash.hexdigest()}" != file.checksum:
            raise UserError(f"{file.location} does not have its published checksum; run again, or use another mirror")
