"""Put a finished site in place of the last one, which survives a failed build."""

import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from filelock import FileLock

from false_progress.errors import InputError
from false_progress.plumbing.files import require_writable, write_folder

MARKER = ".gitignore"
MARKER_TEXT = b"# Built by false-progress, which replaces this whole folder.\n*\n!.gitignore\n"


def require_replaceable(output: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a folder unless it is new, empty or marked as ours, and holds none of `inputs`."""
    if output.exists() and not output.is_dir():
        raise InputError(f"{output} is a file. Name a folder with --output.")
    if output.is_dir() and any(output.iterdir()) and _marker(output) is None:
        raise InputError(
            f"{output} holds files that no site build made, and a build replaces its whole "
            "folder. Name a new folder with --output."
        )
    require_writable(output.absolute().parent)
    for path in inputs:
        if path.resolve().is_relative_to(output.resolve()):
            raise InputError(
                f"{path} lies inside {output}, which the build would replace. "
                "Move it, or name another folder with --output."
            )


def publish(files: Mapping[str, bytes], output: Path) -> None:
    """Write `files` as a new folder beside `output`, then swap the two. Builds take turns."""
    target = output.resolve()
    scratch = target.with_name(f".{target.name}.false-progress-swap")
    with FileLock(target.with_name(f".{target.name}.false-progress-lock")):
        _tidy(target, scratch)  # After a build that was killed
        try:
            marker = {MARKER: _marker(target) or MARKER_TEXT}
            write_folder(scratch / "new", {**files, **marker}, last="index.html")
            require_replaceable(output)
            if target.exists():
                target.rename(scratch / "former")
            (scratch / "new").rename(target)
        finally:
            _tidy(target, scratch)


def _marker(folder: Path) -> bytes | None:
    """The marker's bytes, which a checkout may have given Windows line endings."""
    path = folder / MARKER
    text = path.read_bytes() if path.is_file() else b""
    return text if text.replace(b"\r\n", b"\n") == MARKER_TEXT else None


def _tidy(target: Path, scratch: Path) -> None:
    if (scratch / "former").exists() and not target.exists():
        (scratch / "former").rename(target)
    if scratch.exists():
        shutil.rmtree(scratch)
