"""Find a source's files in the cache, download those that are missing, and check every hash."""

import os
import sys
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import pooch
from tqdm import tqdm

from false_progress.errors import CheckError, FalseProgressError, InputError
from false_progress.plumbing.files import draft_beside, portable_sha256, sha256
from false_progress.readers.snapshots.catalog import SHIPPED, Source, SourceFile

_ATTEMPTS = 3
_TIMEOUT_SECONDS = (10, 60)  # To connect, and between pieces of the reply.


def cache_folder() -> Path:
    """The folder that `FALSE_PROGRESS_DATA` names, or else the user's cache for this package."""
    folder = os.environ.get("FALSE_PROGRESS_DATA") or pooch.os_cache("false-progress")
    return Path(folder).expanduser().absolute()


def fetch(source: Source) -> dict[str, Path]:
    """Each file's path by name. Every file is tried, so that one error lists all that failed."""
    paths, failures = {}, []
    for file in source.files:
        try:
            paths[file.name] = _cached(source.name, file) if file.url else _shipped(file)
        except FalseProgressError as failure:
            failures.append(failure)
    if failures:
        raise combined(failures)
    return paths


def combined(failures: Collection[FalseProgressError], heading: str = "") -> FalseProgressError:
    """One error that reports several. It is a failed check if any of them is."""
    kind = CheckError if any(isinstance(each, CheckError) for each in failures) else InputError
    return kind("\n\n".join(filter(None, [heading, *map(str, failures)])))


def _shipped(file: SourceFile) -> Path:
    path = SHIPPED / file.name
    if not path.is_file() or portable_sha256(path) != file.sha256:
        raise CheckError(
            f"{path} is missing or has changed; its SHA-256 should be {file.sha256}. "
            "It is part of the package: reinstall false-progress."
        )
    return path


def _cached(snapshot: str, file: SourceFile) -> Path:
    path = cache_folder() / snapshot / file.name
    by_hand = f"\n  Download it from: {file.url}\n  and save it as:   {path}"
    try:
        if not os.path.lexists(path):
            _download(file, path, by_hand)
        found = sha256(path)
    except FalseProgressError:
        raise
    except (OSError, ValueError) as error:  # A garbled reply gives a ValueError.
        raise InputError(f"Cannot get {file.name}: {error}{by_hand}") from error
    if found != file.sha256:
        raise CheckError(
            f"The cached {file.name} has {_mismatch(found, file)}. It was left as it is: "
            f"move it away and try again, or replace it by hand.{by_hand}"
        )
    return path


def _download(file: SourceFile, path: Path, by_hand: str) -> None:
    """Download under a hidden name; `pooch.retrieve` would overwrite a file that is in the way."""
    draft = draft_beside(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.touch(exist_ok=False)
    except OSError as error:
        raise InputError(
            f"Cannot save {file.name} in {path.parent}: {error.strerror}. Set FALSE_PROGRESS_DATA "
            f"to a folder that you can write to, or add the file by hand.{by_hand}"
        ) from error
    try:
        tqdm.write(f"Downloading {file.name}", file=sys.stderr)
        download = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS, chunk_size=2**16)
        for retries_left in reversed(range(_ATTEMPTS)):
            with suppress(*[OSError] * bool(retries_left)):
                download(file.url, draft, None)
                break
        if (found := sha256(draft)) != file.sha256:
            raise CheckError(
                f"The download of {file.name} has {_mismatch(found, file)}, "
                f"and was discarded.{by_hand}"
            )
        if not os.path.lexists(path):  # One may have been put there in the meantime.
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _mismatch(found: str, file: SourceFile) -> str:
    return f"the wrong SHA-256 hash ({found}, expected {file.sha256})"
