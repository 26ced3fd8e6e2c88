"""Web sites on loopback that note what they are asked, and can misbehave as `loopback.serving` cannot."""

import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from techpulse_curation_tests.images.drawing import chart, encoded

_PNG = encoded(chart(0, size=(240, 200)), "PNG")


def png(name):
    """Another file for each name, at no cost: a decoder ignores what follows the picture."""
    return _PNG + str(name).encode()


def redirect(location):
    return 302, b"", {"Location": location}


def dripping(first, drop):
    def send(out):
        out.write(first)
        for _ in range(500):
            out.write(drop)
            time.sleep(0.01)

    return send


class Asked(NamedTuple):
    path: str
    headers: dict
    at: float
    port: int


class Site(ThreadingHTTPServer):
    """`answers` has, by path, a body, or a status with a body and maybe headers, or a function that writes to the
    socket, or a list of these for successive requests. Any other path that ends in .png is a picture, and the rest 404.
    """

    request_queue_size = 128

    def __init__(self, answers=None, host="127.0.0.1", tls=None):
        assert host.startswith("127.")
        super().__init__((host, 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.answers, self.asked, self.connections = answers or {}, [], 0
        self.url = f"{'https' if tls else 'http'}://{host}:{self.server_port}"

    def server_bind(self):
        """Without the lookup of its own name."""
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]

    def verify_request(self, *_):
        self.connections += 1
        return True

    def handle_error(self, *_):
        """The fetcher hangs up on what it does not want."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @property
    def paths(self):
        return [each.path for each in self.asked]


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_GET(self):
        self.server.asked.append(Asked(self.path, dict(self.headers), time.monotonic(), self.client_address[1]))
        path = self.path.partition("?")[0]
        answer = self.server.answers.get(path, png(path) if path.endswith(".png") else (404, b""))
        if isinstance(answer, list):
            answer = answer.pop(0) if len(answer) > 1 else answer[0]
        if callable(answer):
            self.close_connection = True
            with suppress(OSError):
                answer(self.wfile)
            return
        status, body, *headers = (200, answer) if isinstance(answer, bytes) else answer
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **dict(*headers)}.items():
            for each in value if isinstance(value, list) else [value]:
                self.send_header(name, each)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
