"""Slow parts of a site build, kept between builds under a hash of all that they depend on."""

import hashlib
import io
import os
import time
import zipfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import platformdirs

from false_progress.plumbing.files import draft_beside
from false_progress.plumbing.resources import PACKAGE, resource

Files = Mapping[str, bytes]

_LIBRARIES = ("altair", "jinja2", "numpy", "pandas", "scipy", "vl-convert-python")
_KEPT_SECONDS = 14 * 86_400


def digest(paths: Iterable[Path], *more: object) -> str:
    hashed = hashlib.sha256(repr(more).encode("utf-8", "backslashreplace"))
    for path in sorted(paths):
        hashed.update(os.fsencode(path.name) + hashlib.sha256(path.read_bytes()).digest())
    return hashed.hexdigest()


def code_digest() -> str:
    """Of what draws a figure or a report: the code, its templates, its styles and its libraries."""
    templates, styles = resource("templates"), resource("assets") / "css"
    code = [path for kind in ("py", "toml", "json") for path in PACKAGE.rglob(f"*.{kind}")]
    parts = [*templates.glob("figure.*"), templates / "key.html", *templates.glob("report/*")]
    return digest([*code, *parts, *styles.glob("*.css")], *map(version, _LIBRARIES))


def _path(key: str) -> Path:
    folder = os.environ.get("FALSE_PROGRESS_CACHE") or platformdirs.user_cache_dir("false-progress")
    return Path(folder, "site", f"{hashlib.sha256(key.encode()).hexdigest()}.zip")


def load(key: str) -> dict[str, bytes] | None:
    """`None` if it is absent or damaged."""
    try:
        with zipfile.ZipFile(io.BytesIO(_path(key).read_bytes())) as archive:
            return {name: archive.read(name) for name in archive.namelist()}
    except (OSError, zipfile.BadZipFile):
        return None


def store(key: str, files: Files) -> Files:
    """A cache that cannot be written costs only time."""
    path = _path(key)
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(draft := draft_beside(path), "w") as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        draft.replace(path)
        for other in path.parent.glob("*.zip"):
            if other.stat().st_mtime < time.time() - _KEPT_SECONDS:
                other.unlink()
    return files


def cached(key: str, make: Callable[[], Files]) -> Files:
    return store(key, make()) if (files := load(key)) is None else files
