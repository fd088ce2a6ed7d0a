"""An HTTP server on the loopback address, which can be slow, drop connections or ignore ranges."""

import re
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_HEAD(self):
        self._start(self._path())

    def do_GET(self):
        server, path = self.server, self._path()
        asked = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        span = (int(asked[1]), int(asked[2]) + 1) if asked and server.knows_ranges else None
        server.requests.append(span)
        is_dropped = server.drops(len(server.requests))
        start, size = self._start(path, span)
        if size:
            with path.open("rb") as stream:
                self.connection.sendfile(stream, start, size // 2 + 1 if is_dropped else size)
        self.close_connection = is_dropped

    def _path(self):
        return self.server.folder / self.path.rpartition("/")[2]

    def _start(self, path, span=None):
        time.sleep(self.server.delay)
        start, stop = span or (0, path.stat().st_size if path.is_file() else 0)
        self.send_response(206 if span else 200 if path.is_file() else 404)
        self.send_header("Content-Length", str(stop - start))
        self.end_headers()
        return start, stop - start

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, *_):
        """A client may hang up at any time."""


@contextmanager
def serving(folder, delay=0, drops=lambda number: False, knows_ranges=True):
    """`drops` says which requests break off halfway. The server's `url` ends in a slash."""
    with _Server(("127.0.0.1", 0), _Handler) as server:
        vars(server).update(folder=folder, delay=delay, drops=drops, knows_ranges=knows_ranges)
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
