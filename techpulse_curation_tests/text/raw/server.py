"""A web server on loopback that fails on request."""

import hashlib
import re
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {}
        self.faults = []
        """For each download in turn: a status, `halfway`, `nothing`, or a function to call first. Probes pass."""
        self.ranges = self.etags = self.lengths = True
        self.headers = {}
        self.requests = []
        self.sent = 0
        """Bytes of files."""
        self.answer = lambda path, headers: None
        """Gives a status, headers and a body in place of a file's."""
        self.most_connections, self.seconds = None, 0
        """Beyond so many at once it answers 429. Each takes so long."""
        self.connections = self.peak = 0
        self._counting = threading.Lock()

    @classmethod
    @contextmanager
    def running(cls):
        with cls() as server:
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            yield server
            server.shutdown()

    def finish_request(self, request, client_address):
        with self._counting:
            self.connections += 1
            self.peak = max(self.peak, self.connections)
        try:
            time.sleep(self.seconds)
            super().finish_request(request, client_address)
        finally:
            with self._counting:
                self.connections -= 1

    def put(self, path, content):
        self.files[path] = content
        return self.url + path

    def handle_error(self, request, client_address):
        """Clients hang up on purpose."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, asked = self.server, self.headers["Range"]
        server.requests.append((self.path, self.headers))
        if server.most_connections and server.connections > server.most_connections:
            return self._reply(429, {})
        if answer := server.answer(self.path, self.headers):
            return self._reply(*answer)
        fault = server.faults.pop(0) if server.faults and asked != "bytes=0-0" else None
        if callable(fault):
            fault()
        content = server.files.get(self.path, server.files.get(self.path.partition("?")[0]))
        if isinstance(fault, int) or content is None:
            return self._reply(fault or 404, {"Retry-After": "7"} if fault == 429 else {})
        status, body = 200, content
        headers = {"ETag": f'"{hashlib.md5(content).hexdigest()}"'} if server.etags else {}
        if server.ranges and asked:
            start, last = re.fullmatch(r"bytes=(\d+)-(\d*)", asked).groups()
            status, body = 206, content[int(start) : int(last) + 1 if last else None]
            headers["Content-Range"] = f"bytes {start}-{int(start) + len(body) - 1}/{len(content)}"
        server.sent += len(body)
        if server.lengths:
            headers["Content-Length"] = len(body)
        return self._reply(
            status, headers | server.headers, {"halfway": body[: len(body) // 2], "nothing": b""}.get(fault, body)
        )

    def _reply(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
