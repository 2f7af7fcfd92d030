"""Zip archives, including the zstd members that `zipfile` cannot read before Python 3.14."""

import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import zstandard

from false_progress.errors import InputError
from false_progress.readers.sources import check_document_size, check_file, check_unpacked_size

_ZSTD = 93
_LOCAL_HEADER = struct.Struct("<26xHH")  # Ends with the lengths of the name and the extra field.


@contextmanager
def damage_reported(path: Path, kind: str) -> Iterator[None]:
    """Turn whatever a library raises on a damaged binary file into a message."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        cause = str(error).partition("\n")[0][:120] or type(error).__name__
        raise InputError(f"{path}: the {kind} is cut off or damaged ({cause}).") from error


class Archive:
    """The members of a zip file. Of two with one name, the last counts."""

    def __init__(self, path: Path, kind: str) -> None:
        check_file(path)
        self._path, self._kind = path, kind
        with damage_reported(path, kind):
            self._zip = zipfile.ZipFile(path)
        self.names = [member.filename for member in self._zip.infolist()]
        try:
            check_unpacked_size(path, sum(member.file_size for member in self._zip.infolist()))
        except InputError:
            self.close()
            raise

    def close(self) -> None:
        self._zip.close()

    def read(self, name: str) -> bytes:
        """A member's bytes, of which no more are unpacked than it declares."""
        with damage_reported(self._path, self._kind):
            member = self._zip.getinfo(name)
            check_document_size(f"{self._path}, {name}", member.file_size)
            if member.compress_type != _ZSTD:
                with self._zip.open(member) as unpacked:
                    return unpacked.read(member.file_size)
            with self._path.open("rb") as file:
                file.seek(member.header_offset)
                file.seek(sum(_LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))), 1)
                packed = file.read(min(member.compress_size, self._path.stat().st_size))
            reader = zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)
            data = reader.read(member.file_size)
            if zlib.crc32(data) != member.CRC:
                raise zipfile.BadZipFile(f"wrong checksum for {name}")
            return data
