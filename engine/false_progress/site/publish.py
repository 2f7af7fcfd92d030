"""Put a finished site in place of the last one, which survives a failed build."""

import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

from filelock import FileLock

from false_progress.errors import InputError
from false_progress.plumbing.files import require_writable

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
    """Write `files` beside `output`, then swap the two. Builds of one folder take turns."""
    for name in files:
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts or "\\" in name or name == MARKER:
            raise InputError(f"{name!r} is not a path for a file inside the site.")
    target = output.resolve()
    draft, former, lock = (
        target.with_name(f".{target.name}.false-progress-{role}")
        for role in ("draft", "former", "lock")
    )
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(lock):
            _tidy(target, draft, former)  # After a build that was killed
            require_replaceable(output)
            try:
                _write({MARKER: _marker(target) or MARKER_TEXT, **files}, draft)
                require_replaceable(output)
                if target.exists():
                    target.rename(former)  # A kill just after this is mended by the next build.
                draft.rename(target)
            finally:
                _tidy(target, draft, former)
    except OSError as error:
        raise InputError(
            f"Cannot write the site to {output}: {error.strerror or error}. "
            "Any earlier site there is unchanged."
        ) from error


def _marker(folder: Path) -> bytes | None:
    """The marker's bytes, which a checkout may have given Windows line endings."""
    path = folder / MARKER
    text = path.read_bytes() if path.is_file() else b""
    return text if text.replace(b"\r\n", b"\n") == MARKER_TEXT else None


def _write(files: Mapping[str, bytes], folder: Path) -> None:
    # The front page goes last, so that an unfinished draft cannot be taken for a site.
    for name in sorted(files, key=lambda name: name == "index.html"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(files[name])


def _tidy(target: Path, draft: Path, former: Path) -> None:
    if former.exists() and not target.exists():
        former.rename(target)
    for leftover in (draft, former):
        if leftover.exists():
            (leftover / "index.html").unlink(missing_ok=True)
            shutil.rmtree(leftover)
