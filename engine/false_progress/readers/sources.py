"""Find the files under the given paths, and open them within the limits."""

import codecs
import gzip
import io
import os
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

import charset_normalizer

from false_progress import limits
from false_progress.errors import InputError
from false_progress.readers.journal import Journal

MAX_DOCUMENT_BYTES = 2**30
"""For what is parsed in one piece: a JSON value, or a member of an archive."""

_BLOCK = 2**20
_HEAD_BYTES = 2**16
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def find_files(paths: Sequence[Path], journal: Journal) -> list[Path]:
    """Every file that is named or lies in a named folder, once each. Hidden ones must be named."""
    files: dict[str, Path] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: there is no such file or folder.")
        if not (path.is_dir() or path.is_file()):
            raise InputError(f"{path} is a pipe or a device. Save its contents to a file first.")
        inside = list(_walk(path)) if path.is_dir() else [path]
        if not inside:
            raise InputError(f"{path}: the folder holds no files.")
        for file in inside:
            if files.setdefault(os.path.realpath(file), file) is not file:
                journal.count("files reached twice, read once")
    return sorted(files.values())


def _walk(root: Path) -> Iterator[Path]:
    def stop(error: OSError) -> None:
        raise error

    visited = set()
    for folder, subfolders, names in os.walk(root, onerror=stop, followlinks=True):
        if (real := os.path.realpath(folder)) in visited:
            subfolders.clear()
            continue
        visited.add(real)
        subfolders[:] = sorted(name for name in subfolders if _is_visible(name))
        files = (Path(folder, name) for name in sorted(names) if _is_visible(name))
        yield from filter(Path.is_file, files)


def _is_visible(name: str) -> bool:
    return not name.startswith((".", "~$", "__MACOSX"))


def suffix(path: Path) -> str:
    """The lower-case suffix, looking through `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def stem(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem


def first_bytes(path: Path) -> bytes:
    """The start of a file, unpacked if it is gzipped."""
    with open_bytes(path) as file:
        return file.read(_HEAD_BYTES)


def head(path: Path) -> str:
    """The start of a JSON file as text, for telling formats apart; else nothing."""
    if suffix(path) not in (".json", ".jsonl", ".ndjson"):
        return ""
    try:
        start = first_bytes(path)
    except InputError:  # Reported by the reader that needs this file, if one does.
        return ""
    return start.decode(_wide_encoding(start) or "utf-8-sig", "replace")


def check_file(path: Path) -> None:
    """Refuse a file that is too large, is empty, or only points at the real one."""
    size = path.stat().st_size
    if size > limits.MAX_FILE_BYTES:
        raise InputError(f"{path} has {size:,} bytes; the limit is {limits.MAX_FILE_BYTES:,}.")
    if size == 0:
        raise InputError(f"{path}: the file is empty.")
    if first_bytes(path).startswith(b"version https://git-lfs"):
        raise InputError(f"{path} is a Git LFS pointer, not the data. Run `git lfs pull` first.")


def check_unpacked_size(path: Path, size: int) -> None:
    if size > limits.MAX_DECOMPRESSED_BYTES:
        raise InputError(
            f"{path} unpacks to more than the limit of {limits.MAX_DECOMPRESSED_BYTES:,} bytes."
        )


def check_document_size(source: str, size: int) -> None:
    if size > MAX_DOCUMENT_BYTES:
        raise InputError(
            f"{source}: the limit for one JSON value or archive member is "
            f"{MAX_DOCUMENT_BYTES:,} bytes. Save the results in smaller parts."
        )


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """A file's bytes, unpacked if it is gzipped."""
    with path.open("rb") as file:
        if file.peek(2)[:2] != b"\x1f\x8b":
            yield file
            return
        try:
            with gzip.open(file) as unpacked:
                yield cast(IO[bytes], unpacked)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(f"{path}: the gzip file is cut off or damaged ({error}).") from error


def detect_encoding(path: Path, chosen: str | None, journal: Journal) -> str:
    """Check a text file from end to end, in little memory, and return its encoding."""
    check_file(path)
    known = chosen or _wide_encoding(first_bytes(path))
    fault = _first_undecodable(path, known or "utf-8-sig")
    if fault is None:
        return known or "utf-8-sig"
    line, block = fault
    guess = None if known else _guess_encoding(block)
    if guess is None or _first_undecodable(path, guess):
        raise InputError(
            f"{path}, near line {line:,}: this is not {known or 'UTF-8'} text. The file is "
            "cut off or damaged, or has another encoding, which --encoding names."
        )
    journal.note(
        f"{path} is not UTF-8 and was read as {guess}. If names look wrong, use --encoding."
    )
    return guess


def _wide_encoding(start: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    for encoding, high_bytes in (("utf-16-le", start[1:8:2]), ("utf-16-be", start[0:8:2])):
        if high_bytes == bytes(4) and any(start[:8]):
            return encoding
    return None


def _first_undecodable(path: Path, encoding: str) -> tuple[int, bytes] | None:
    """The line and the surrounding bytes of the first fault, if there is one."""
    decoder, size, line = codecs.getincrementaldecoder(encoding)(), 0, 1
    with open_bytes(path) as file:
        while True:
            block = file.read(_BLOCK)
            check_unpacked_size(path, size := size + len(block))
            try:
                decoder.decode(block, final=not block)
            except UnicodeError as error:
                return line + block.count(b"\n", 0, getattr(error, "start", 0)), block
            if not block:
                return None
            line += block.count(b"\n")


def _guess_encoding(block: bytes) -> str | None:
    if not block or b"\0" in block:
        return None
    accents = [character for character in block.decode("utf-8", "replace") if character > "\x7f"]
    if accents.count("\ufffd") * 2 <= len(accents):  # UTF-8 with some damage.
        return None
    sample = b"\n".join([line for line in block.splitlines() if not line.isascii()][:500])
    # Western text has its accented letters among plain ones; a detector needs far more of them.
    wide = bytes(byte > 127 for byte in sample)
    if wide.count(b"\1\1\1") * 12 <= sum(wide):
        return "cp1252" if "\ufffd" not in sample.decode("cp1252", "replace") else "mac-roman"
    best = charset_normalizer.from_bytes(sample).best()
    return best.encoding if best else None


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[IO[str]]:
    with open_bytes(path) as file:
        yield io.TextIOWrapper(file, encoding, newline="")
