"""What produced a result: the code that computes it, and the libraries under that code."""

import hashlib
import platform
from importlib.metadata import version

from false_progress import __version__
from false_progress.plumbing.files import portable_sha256
from false_progress.plumbing.resources import PACKAGE

COMPUTING_CODE = (
    "core/**/*.py",
    "studies/*.py",
    "audits/derived.py",
    "audits/records.py",
    "readers/snapshots/parsing/*.py",
    "readers/snapshots/parsing/*.json",
)


def code_sha256() -> str:
    """A hash of the modules that compute results, and of no others."""
    paths = {path for pattern in COMPUTING_CODE for path in PACKAGE.glob(pattern)}
    lines = [f"{path.relative_to(PACKAGE).as_posix()} {portable_sha256(path)}" for path in paths]
    return hashlib.sha256("\n".join(sorted(lines)).encode()).hexdigest()


def versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numpy", "scipy", "pandas", "pyarrow")}
    return {"false-progress": __version__, "python": platform.python_version(), **libraries}
