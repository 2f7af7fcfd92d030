"""What produced a result: the code that computes it, and the libraries under that code."""

import hashlib
import platform
from importlib.metadata import version

from false_progress import __version__
from false_progress.files import portable_sha256
from false_progress.resources import PACKAGE

COMPUTING_CODE = (
    "arithmetic.py",
    "coins.py",
    "attack/**/*.py",
    "leaderboard/**/*.py",
    "progress/*.py",
    "snapshots/parsing/*.py",
    "snapshots/parsing/*.json",
    "studies/**/*.py",
)


def code_sha256() -> str:
    """A hash of the modules that compute results, and of no others."""
    paths = {path for pattern in COMPUTING_CODE for path in PACKAGE.glob(pattern)}
    lines = [f"{path.relative_to(PACKAGE).as_posix()} {portable_sha256(path)}" for path in paths]
    return hashlib.sha256("\n".join(sorted(lines)).encode()).hexdigest()


def versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numpy", "scipy", "pandas", "pyarrow")}
    return {"false-progress": __version__, "python": platform.python_version(), **libraries}
