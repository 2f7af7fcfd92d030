"""Preview a site on loopback, and build it again when its sources change."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from watchfiles import watch

from false_progress.errors import FalseProgressError

_HOST, _USUAL_PORT = "127.0.0.1", 8000


class _Handler(SimpleHTTPRequestHandler):
    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-store")
        super().end_headers()

    def log_message(self, format: str, *args: object) -> None:
        """Keep the terminal for the builds' messages."""


@contextmanager
def serving(folder: Path, port: int = _USUAL_PORT) -> Iterator[str]:
    """Serve a folder while the block runs, on any free port if `port` is taken. Yields the URL."""
    handler = partial(_Handler, directory=str(folder.resolve()))
    try:
        server = ThreadingHTTPServer((_HOST, port), handler)
    except OSError:
        server = ThreadingHTTPServer((_HOST, 0), handler)
    with server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://{_HOST}:{server.server_port}/"
        finally:
            server.shutdown()


def rebuild_on_change(
    build: Callable[[], None], sources: Sequence[Path], output: Path, say: Callable[[str], None]
) -> None:
    """Call `build` after each change under `sources`, until interrupted."""
    site = output.resolve()
    scratch = f".{site.name}.false-progress-"

    def is_source(_change: object, path: str) -> bool:
        return scratch not in path and not Path(path).is_relative_to(site)

    for _ in watch(*(source.resolve() for source in sources), watch_filter=is_source):
        try:
            build()
        except (FalseProgressError, OSError) as error:
            say(f"Error: {error}\nThe preview still shows the last good build.")
