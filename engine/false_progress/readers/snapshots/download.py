"""Find a source's files in the cache, download those that are missing, and check every hash."""

import os
import sys
import time
from collections.abc import Collection
from pathlib import Path

import pooch
import requests
from tqdm import tqdm
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from false_progress.errors import CheckError, FalseProgressError, InputError
from false_progress.plumbing.files import draft_beside, portable_sha256, sha256
from false_progress.readers.snapshots.catalog import SHIPPED, Source, SourceFile

_ATTEMPTS, _ATTEMPTS_IF_BUSY = 3, 6
_BUSY = (429, 503)
_LONGEST_WAIT_SECONDS = 900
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
            paths[file.name] = cached(source.name, file) if file.url else _shipped(file)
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


def cached(folder: str, file: SourceFile) -> Path:
    """The path of a file that has the right hash, in this folder of the cache."""
    path = cache_folder() / folder / file.name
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
        _retrieve(str(file.url), draft)
        found = sha256(draft)
        if found != file.sha256:
            raise CheckError(
                f"The download of {file.name} has {_mismatch(found, file)}, "
                f"and was discarded.{by_hand}"
            )
        if not os.path.lexists(path):  # One may have been put there in the meantime.
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _retrieve(url: str, path: Path) -> None:
    """Try again at once if the transfer fails, and after a wait if the host is busy."""
    download = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS, chunk_size=2**16)
    for attempt in range(1, _ATTEMPTS_IF_BUSY + 1):
        try:
            download(url, path, None)
            return
        except OSError as error:
            reply = error.response if isinstance(error, requests.HTTPError) else None
            is_busy = reply is not None and reply.status_code in _BUSY
            if attempt >= (_ATTEMPTS_IF_BUSY if is_busy else _ATTEMPTS):
                raise
            if reply is not None and is_busy:
                _wait(reply.headers.get("Retry-After", ""), attempt)


def _wait(retry_after: str, attempt: int) -> None:
    """As long as the host asks, or else twice as long each time."""
    try:
        seconds = max(Retry().parse_retry_after(retry_after), 1)
    except InvalidHeader:
        seconds = 2**attempt
    if seconds > _LONGEST_WAIT_SECONDS:
        raise OSError(f"the host asks for a wait of {seconds / 60:,.0f} minutes. Try again then.")
    tqdm.write(f"The host is busy. Waiting {seconds:.0f} s.", file=sys.stderr)
    time.sleep(seconds)


def _mismatch(found: str, file: SourceFile) -> str:
    return f"the wrong SHA-256 hash ({found}, expected {file.sha256})"
