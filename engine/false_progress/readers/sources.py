"""Find the files under the given paths, and open them within the limits."""

import copy
import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, cast

import chardet
import pyarrow as pa

from false_progress.errors import ChoiceError, InputError, Option, Private
from false_progress.plumbing import limits
from false_progress.readers.journal import Journal

MAX_DOCUMENT_BYTES = 2**30
"""For what is parsed in one piece: a JSON value, or a member of an archive."""

_ZSTD = 93
# Given more to choose from, a detector takes the few accents of a table for another alphabet.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_AS_SPACES = bytes.maketrans(b"\a\b\x1a\x1b", b"    ")
"""A terminal's codes, which logs hold, would make text pass for binary."""


def find_files(paths: Sequence[Path], journal: Journal) -> list[Path]:
    """Every file that is named or lies in a named folder, once each. Hidden ones must be named."""
    files: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: there is no such file or folder.")
        inside = list(_walk(path, set()))
        if not inside:
            cause = "holds no files" if path.is_dir() else "is a pipe or a device. Save it first"
            raise InputError(f"{path} {cause}.")
        for file in inside:
            if files.setdefault(file.resolve(), file) is not file:
                journal.count("files reached twice, read once")
    return sorted(files.values())


def _walk(path: Path, visited: set[Path]) -> Iterator[Path]:
    if path.is_file():
        yield path
    elif path.is_dir() and path.resolve() not in visited:
        visited.add(path.resolve())
        for inner in sorted(path.iterdir()):
            if not inner.name.startswith((".", "~$", "__MACOSX")):
                yield from _walk(inner, visited)


def suffix(path: Path) -> str:
    """The lower-case suffix, looking through `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def stem(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem


def first_bytes(path: Path) -> bytes:
    """The start of a file, unpacked if it is gzipped."""
    with open_bytes(path) as file:
        return file.read(2**16)


def head(path: Path) -> str:
    """The ASCII letters at the start of a JSON or CSV file, which tell formats apart."""
    if suffix(path) not in (".json", ".jsonl", ".ndjson", ".csv"):
        return ""
    with suppress(InputError):  # Reported by the reader that needs this file, if one does.
        return first_bytes(path).replace(b"\0", b"").decode("ascii", "ignore")
    return ""


def check_file(path: Path) -> None:
    """Refuse a file that is too large, is empty, or only points at the real one."""
    size = path.stat().st_size
    if size > limits.MAX_FILE_BYTES:
        raise InputError(f"{path} has {size:,} bytes; the limit is {limits.MAX_FILE_BYTES:,}.")
    if not size:
        raise InputError(f"{path} is empty.")
    if size < 1000 and path.read_bytes().startswith(b"version https://git-lfs"):
        raise InputError(f"{path} is a Git LFS pointer, not the data. Run `git lfs pull` first.")


def check_unpacked_size(path: Path, size: int) -> None:
    if size > limits.MAX_DECOMPRESSED_BYTES:
        raise InputError(f"{path} unpacks to more than {limits.MAX_DECOMPRESSED_BYTES:,} bytes.")


def check_document_size(source: str, size: int) -> None:
    if size > MAX_DOCUMENT_BYTES:
        cause = f"the limit for one JSON value or archive member is {MAX_DOCUMENT_BYTES:,} bytes."
        raise InputError(f"{source}: {cause} Save the results in smaller parts.")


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


@contextmanager
def open_text(path: Path, journal: Journal) -> Iterator[IO[str]]:
    """A file's text, in the encoding that is named or that all of its bytes show."""
    check_file(path)
    with open_bytes(path) as file:
        if isinstance(file, gzip.GzipFile):  # Seeking unpacks it, and keeps nothing.
            check_unpacked_size(path, file.seek(limits.MAX_DECOMPRESSED_BYTES + 1))
        file.seek(0)
        name = journal.options.encoding or _encoding(
            file.read().translate(_AS_SPACES), path, journal
        )
        file.seek(0)
        try:
            yield io.TextIOWrapper(file, name, newline="")
        except UnicodeError as error:
            cause = f"{path} is not {name.upper()} text: it is damaged, or needs another "
            raise InputError(cause, Option("encoding"), ".") from error
    journal.used.add(path)


def _encoding(data: bytes, path: Path, journal: Journal) -> str:
    name = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    if name is None:
        cause = f"{path}: unknown format; it has too many control codes to be taken for text."
        raise ChoiceError(cause, tries=[{"encoding": "utf-8"}])
    if not name.lower().startswith(("utf", "ascii")):
        text = f"is not UTF-8 and was read as {name}. If names look wrong, use "
        journal.warn(text, Option("encoding"), ".", about=path)
    return name


@contextmanager
def damage_reported(path: Path, kind: str) -> Iterator[None]:
    """Turn whatever a library raises on a damaged binary file into a message."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        cause = Private(str(error).partition("\n")[0][:120] or type(error).__name__)
        raise InputError(f"{path}: the {kind} is cut off or damaged (", cause, ").") from error


@contextmanager
def open_zip(path: Path, kind: str) -> Iterator[zipfile.ZipFile]:
    """An archive whose members declare sizes within the limits; no more of them is unpacked."""
    check_file(path)
    with damage_reported(path, kind), zipfile.ZipFile(path) as archive:
        sizes = [member.file_size for member in archive.infolist()]
        check_unpacked_size(path, sum(sizes))
        check_document_size(str(path), max(sizes, default=0))
        yield archive


def read_member(archive: zipfile.ZipFile, name: str) -> bytes:
    """`zipfile` stops at the end of a zstd member's first frame, and Inspect writes several."""
    member = archive.getinfo(name)
    if member.compress_type != _ZSTD:
        with archive.open(member) as file:
            return file.read(member.file_size)
    packed = copy.copy(member)
    packed.compress_type, packed.file_size = zipfile.ZIP_STORED, member.compress_size
    del packed.CRC  # It is that of the unpacked bytes.
    with archive.open(packed) as file, pa.CompressedInputStream(file, "zstd") as unpacked:
        data: bytes = unpacked.read(member.file_size)
    if zlib.crc32(data) != member.CRC:
        raise zipfile.BadZipFile(f"wrong checksum for {name}")
    return data
