"""Preview a site on loopback, and build it again when its sources change."""

import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

from watchfiles import watch

from false_progress.errors import FalseProgressError

_HOST, _USUAL_PORT = "127.0.0.1", 8000
_WATCH = """setTimeout(() => {{
  const script = document.createElement("script");
  document.head.append(Object.assign(script, {{ src: "/.reload.js?{seen}&" + Date.now() }}));
  script.remove();
}}, 400);"""


class _Reloading(SimpleHTTPRequestHandler):
    def do_GET(self) -> None:
        """Pages get a script that asks for news of a build. Their policy allows nothing else."""
        url, path = urlsplit(self.path), Path(self.translate_path(self.path))
        page = path / "index.html" if url.path.endswith("/") else path
        if url.path == "/.reload.js":
            seen = re.sub(r"\D", "", url.query.partition("&")[0])
            changed = self._build() not in (seen, "")
            script = "location.reload();" if changed else _WATCH.format(seen=seen)
            self._send(script.encode(), "text/javascript")
        elif page.suffix == ".html" and page.is_file():
            tag = f'<script src="/.reload.js?{self._build()}"></script></head>'
            self._send(page.read_bytes().replace(b"</head>", tag.encode(), 1), "text/html")
        else:
            super().do_GET()

    def _build(self) -> str:
        """Changes with every build. It is empty while the folders are swapped."""
        try:
            return str(Path(self.directory).stat().st_mtime_ns)
        except OSError:
            return ""

    def _send(self, content: bytes, kind: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.end_headers()
        self.wfile.write(content)

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-store")
        super().end_headers()

    def log_message(self, format: str, *args: object) -> None:
        """Keep the terminal for the builds' messages."""


@contextmanager
def serving(folder: Path, port: int = _USUAL_PORT) -> Iterator[str]:
    """Serve a folder while the block runs, on any free port if `port` is taken. Yields the URL."""
    handler = partial(_Reloading, directory=str(folder.resolve()))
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
