"""Write files and folders so that an interruption never leaves one that passes for finished."""

import hashlib
import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from false_progress.errors import InputError

PARTIAL = ".partial-"


def sha256(path: Path) -> str:
    """The hash of a file's exact bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def portable_sha256(path: Path) -> str:
    """The hash of one of our own files, the same under Windows line endings."""
    if path.suffix not in (".csv", ".json", ".py"):
        return sha256(path)
    return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()


def draft_beside(path: Path) -> Path:
    """A hidden name under which to prepare a file or a folder."""
    return path.with_name(f"{PARTIAL}{secrets.token_hex(4)}")


@contextmanager
def writing(path: object) -> Iterator[None]:
    """Turn a full disk, or any other refusal of the system's, into a clear error."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error


def write_text(path: Path, text: str, *, private: bool = False) -> None:
    """Replace a UTF-8 file in one step: a reader sees the old text or the new, never a part.

    A link is followed, and a file keeps its permissions. A new `private` one is its owner's alone.
    """
    target = Path(os.path.realpath(path))
    draft = draft_beside(target)
    with writing(path):
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.touch(0o600 if private else 0o666, exist_ok=False)
            with draft.open("w", encoding="utf-8", newline="\n") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                file.write(text)
                _sync(file)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def append_text(path: Path, text: str) -> None:
    with writing(path), path.open("ab") as file:
        file.write(text.encode())
        _sync(file)


def _sync(file: IO[Any]) -> None:
    """Put a file on the disk itself. On macOS, `fsync` leaves it in the drive's cache."""
    file.flush()
    os.fsync(file.fileno())
    if sys.platform == "darwin":
        import fcntl

        with suppress(OSError):  # Some file systems can do no more.
            fcntl.fcntl(file, fcntl.F_FULLFSYNC)


def require_writable(folder: Path) -> None:
    """Refuse a folder that could not be written, before the work that would fill it."""
    with writing(folder):
        nearest = next(each for each in (folder, *folder.absolute().parents) if each.exists())
        tempfile.TemporaryFile(dir=nearest, prefix=PARTIAL).close()


def require_empty(folder: Path) -> None:
    """Refuse an output folder that cannot be written, or holds more than a killed run left."""
    if folder.exists() and (
        not folder.is_dir() or any(not entry.name.startswith(PARTIAL) for entry in folder.iterdir())
    ):
        raise InputError(f"{folder} already holds something. Name a new folder for the output.")
    require_writable(folder)


@contextmanager
def new_folder(target: Path, *, last: str) -> Iterator[Path]:
    """Yield a hidden draft folder, and make it `target` once the block has ended well.

    An empty `target` that exists already may be a mount point or the working directory, so it
    is filled, not replaced; the file named `last`, which marks the work as finished, goes last.
    """
    require_empty(target)
    in_place = target.is_dir()
    draft = draft_beside(target / last if in_place else target)
    try:
        with writing(target):
            draft.mkdir(parents=True)
            yield draft
    except BaseException:
        shutil.rmtree(draft, ignore_errors=True)
        raise
    try:
        if in_place:
            _move_contents(draft, target, last)
        else:
            draft.rename(target)
    except (OSError, InputError) as error:
        raise InputError(
            f"Cannot finish {target}; another run may have filled it. "
            f"This run's output is kept in {draft}."
        ) from error


def write_folder(target: Path, files: Mapping[str, bytes], *, last: str) -> Path:
    """Make a `new_folder` of these files, and return the path of the one named `last`."""
    with new_folder(target, last=last) as draft:
        for name, content in files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(content)
    return target / last


def _move_contents(draft: Path, target: Path, last: str) -> None:
    claim = target / f"{PARTIAL}claim"
    claim.touch(exist_ok=False)  # Of two runs that finish together, one fails here.
    try:
        require_empty(target)
        for entry in sorted(draft.iterdir(), key=lambda entry: entry.name == last):
            entry.rename(target / entry.name)
        draft.rmdir()
    finally:
        claim.unlink()
