"""One request: to an address that the guard has admitted, and within a time by the clock.

It connects the socket itself and hands it to urllib3, which therefore never looks up a name. So the address that was
checked is the one that is used, and no proxy, cookie or .netrc can come into it.
"""

import http.client
import logging
import os
import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import cache
from ipaddress import ip_address

import certifi
from urllib3 import HTTPResponse, exceptions
from urllib3.connection import HTTPConnection

from techpulse_curation.sources.fetching.address import WebAddress
from techpulse_curation.sources.fetching.failures import NoAnswer, OutOfTime
from techpulse_curation.sources.fetching.guard import AddressGuard, IPAddress, literal_address

Resolver = Callable[[str], list[IPAddress]]

_BROKEN = (OSError, http.client.HTTPException, exceptions.HTTPError, ValueError)
_SECONDS_BEFORE_ANOTHER_ADDRESS = 5
_CHUNK_BYTES = 2**16

# Or it would log the URL, secrets and all.
logging.getLogger("urllib3.connection").addFilter(lambda record: not str(record.msg).startswith("Failed to parse"))


def look_up(host: str) -> list[IPAddress]:
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(ip_address(address[0]) for *_, address in found))


class GuardedClient:
    """For one thread. It keeps its connection for as long as it is asked for the same origin."""

    def __init__(self, guard: AddressGuard, user_agent: str, resolve: Resolver = look_up) -> None:
        self._guard, self._resolve = guard, resolve
        self._headers = {"User-Agent": user_agent, "Accept": "*/*", "Accept-Encoding": "identity"}
        self._origin, self._connection = "", _Connection("")
        self._socket: socket.socket | None = None
        """A second handle on the connection's socket, which TLS and http.client leave alone."""
        self._interrupted = False

    @contextmanager
    def get(self, address: WebAddress, seconds: float) -> Iterator[HTTPResponse]:
        """The block counts towards the time, and what breaks while it reads the body is a `NoAnswer` too."""
        deadline, response, self._interrupted = time.monotonic() + seconds, None, False
        # A socket's timeout begins again with every byte, so a server that drips them could go on for ever.
        alarm = threading.Timer(seconds, self.interrupt)
        alarm.daemon = True
        alarm.start()
        try:
            self._require_time(deadline)
            self._connect_to(address, deadline)
            self._connection.timeout = seconds
            self._connection.request(
                "GET", address.target, headers=self._headers | address.headers, preload_content=False
            )
            response = self._connection.getresponse()
            self._require_time(deadline)  # Headers or a body that were cut off can look complete.
            yield response
            self._require_time(deadline)
        except _BROKEN as error:
            self.close()
            if self._interrupted or isinstance(error, TimeoutError | exceptions.TimeoutError):
                raise OutOfTime(f"{address.host} took too long") from None
            raise NoAnswer(_in_plain_words(error, address.host)) from None
        finally:
            alarm.cancel()
            alarm.join()
            if response is not None and not (response.isclosed() or response.length_remaining == 0):
                self.close()
            if response is not None:
                response.close()

    def interrupt(self) -> None:
        """Ends the request that is under way, from another thread."""
        self._interrupted = True
        if (handle := self._socket) is not None:
            with suppress(OSError):
                handle.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._connection.close()
        handle, self._socket = self._socket, None
        if handle is not None:
            handle.close()

    def _require_time(self, deadline: float) -> None:
        if self._interrupted or time.monotonic() >= deadline:
            raise TimeoutError

    def _connect_to(self, address: WebAddress, deadline: float) -> None:
        if self._origin == address.origin and self._connection.is_connected:
            return
        self.close()
        literal = literal_address(address.host)
        found = [literal] if literal else _resolved_by(deadline, self._resolve, address.host)
        connected = _first_to_accept(self._guard.admitted(address.host, found), address.port, deadline)
        self._socket = connected.dup()
        self._origin, self._connection = address.origin, _Connection(address.host, address.port)
        self._connection.sock = connected
        self._require_time(deadline)
        if address.scheme == "https":
            context = _tls_context(os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("SSL_CERT_FILE"))
            self._connection.sock = context.wrap_socket(connected, server_hostname=address.host.rstrip("."))


class _Connection(HTTPConnection):
    auto_open = 0  # Or http.client would connect by itself, past the guard.


def read_at_most(response: HTTPResponse, most_bytes: int) -> bytes:
    """Of the body as it is once unpacked. No more than that is ever unpacked."""
    chunks = []
    while most_bytes > 0 and (chunk := response.read(min(most_bytes, _CHUNK_BYTES), decode_content=True)):
        chunks.append(chunk)
        most_bytes -= len(chunk)
    return b"".join(chunks)


def _resolved_by(deadline: float, resolve: Resolver, host: str) -> list[IPAddress]:
    """The system's resolver cannot be interrupted, so a slow one is left behind in a thread of its own."""
    found: Future[list[IPAddress]] = Future()

    def run() -> None:
        try:
            found.set_result(resolve(host))
        except Exception as error:
            found.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return found.result(deadline - time.monotonic())


def _first_to_accept(addresses: list[IPAddress], port: int, deadline: float) -> socket.socket:
    for address in addresses[:-1]:
        with suppress(OSError):
            return _connected(address, port, min(deadline - time.monotonic(), _SECONDS_BEFORE_ANOTHER_ADDRESS))
    return _connected(addresses[-1], port, deadline - time.monotonic())


def _connected(address: IPAddress, port: int, seconds: float) -> socket.socket:
    if seconds <= 0:
        raise TimeoutError
    return socket.create_connection((str(address), port), seconds)


@cache
def _tls_context(authorities: str | None) -> ssl.SSLContext:
    return ssl.create_default_context(cafile=authorities or certifi.where())


def _in_plain_words(error: Exception, host: str) -> str:
    """A library's own message may quote the URL or the server."""
    wordings = (
        (socket.gaierror, f"the name {host} was not found"),
        (ConnectionRefusedError, f"{host} refused the connection"),
        (ssl.SSLCertVerificationError, f"the certificate of {host} is not valid"),
        (ssl.SSLError, f"no secure connection to {host} could be made"),
        (exceptions.DecodeError, f"the answer of {host} could not be unpacked"),
        ((ConnectionError, exceptions.ProtocolError), f"the connection to {host} broke"),
        (OSError, f"{host} could not be reached"),
    )
    return next((words for kind, words in wordings if isinstance(error, kind)), f"{host} did not answer in HTTP")
