"""The slow parts of a site build, which joblib keeps from one build to the next."""

import os
from collections.abc import Callable
from datetime import timedelta
from importlib.metadata import version
from pathlib import Path
from typing import ParamSpec, TypeVar, cast

import joblib
import platformdirs

from false_progress.plumbing.files import sha256

P = ParamSpec("P")
T = TypeVar("T")

_LIBRARIES = ("altair", "jinja2", "numpy", "pandas", "scipy", "vl-convert-python")
_KEPT = timedelta(days=14)


def _folder() -> Path:
    folder = os.environ.get("FALSE_PROGRESS_CACHE") or platformdirs.user_cache_dir("false-progress")
    return Path(folder, "site")


def cached(function: Callable[P, T], *sources: Path) -> Callable[P, T]:
    """Keep its results for as long as the libraries and the files in `sources` stay the same."""
    files = [path for source in sources for path in (source, *sorted(source.rglob("*")))]
    hashes = [sha256(path) for path in files if path.is_file() and path.suffix != ".pyc"]
    state = joblib.hash([hashes, [version(library) for library in _LIBRARIES]])
    try:
        return cast(Callable[P, T], joblib.Memory(_folder() / state, verbose=0).cache(function))
    except OSError:  # A cache that cannot be written costs only time.
        return function


def drop_unused() -> None:
    if _folder().is_dir():
        joblib.Memory(_folder(), verbose=0).reduce_size(age_limit=_KEPT)
