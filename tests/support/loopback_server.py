"""A web server on the loopback address, which serves one folder and can misbehave."""

import os
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock
from urllib.parse import unquote, urlsplit


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, file = self.server, self.server.folder / unquote(urlsplit(self.path).path).lstrip("/")
        server.requests.append(self.path)
        status, data = (200, file.read_bytes()) if file.is_file() else (404, b"")
        if status == 200 and server.has_ranges and (span := self.headers.get("Range")):
            first, last = span.removeprefix("bytes=").split("-")
            status, data = 206, data[int(first) : int(last) + 1 if last else None] if first else data[-int(last) :]
        self.send_response(server.status_for(self) or status)
        self.send_header("Content-Length", len(data))
        self.end_headers()
        self.wfile.write(server.sent(self, data))

    def log_message(self, *_):
        pass


@contextmanager
def serving(folder):
    """Yield the server, with its `url` and the `requests` that it got. Set `status_for` or `sent` to alter answers."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server, mock.patch.dict(os.environ, no_proxy="127.0.0.1"):
        server.folder, server.requests, server.has_ranges = folder, [], True
        server.status_for, server.sent = lambda request: None, lambda request, data: data
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
