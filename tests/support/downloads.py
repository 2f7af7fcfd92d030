"""A download server on loopback."""

import hashlib
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from false_progress.readers.snapshots.catalog import CATALOG, SourceFile


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.lstrip("/")
        self.server.asked.append(name)
        reply = self.server.replies.get(name)
        if reply is None:
            self.send_error(404)
        elif callable(reply):
            reply(self)
        else:
            self.answer(reply)

    def answer(self, content, promised=None):
        self.send_response(200)
        self.send_header("Content-Length", str(promised or len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


class Server(ThreadingHTTPServer):
    """Serves `replies` (bytes, or a function of the handler) and records what is `asked`."""

    def __init__(self, monkeypatch):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.replies, self.asked, self.monkeypatch = {}, [], monkeypatch

    def publish(self, snapshot, files):
        """Serve files, and pin them in the catalogue in place of a snapshot's own."""
        self.replies |= files
        pinned = tuple(
            SourceFile(name, f"http://{self.address}/{name}", hashlib.sha256(content).hexdigest())
            for name, content in files.items()
        )
        self.monkeypatch.setitem(CATALOG, snapshot, replace(CATALOG[snapshot], files=pinned))


@pytest.fixture
def server(own_servers, monkeypatch):
    with Server(monkeypatch) as server:
        own_servers.add(server.address)
        thread = threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01})
        thread.start()
        yield server
        server.shutdown()
        thread.join()
