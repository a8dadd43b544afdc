"""Telling whether a file is still the one that was seen: by its status, or by its bytes."""

import io
import os
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import xxhash
    from _typeshed import ReadableBuffer

_CHUNK_BYTES = 1 << 18  # stays in the processor's cache
_known: dict[tuple[object, ...], str] = {}  # a path and its identity -> its checksum


def identity(path: Path) -> list[int] | None:
    """Changes with any edit, even one that keeps the size and puts the mtime back."""
    try:
        status = path.stat()
        return [status.st_size, status.st_mtime_ns, _change_time(path, status), status.st_ino]
    except FileNotFoundError, NotADirectoryError:
        return None


def checksum(path: Path) -> str:
    """Of a file's bytes, which a process reads only once while they stay as they are."""
    key = _key(path)
    if key not in _known:
        _known[key] = checksum_of(_chunks(path))
    return _known[key]


def checksum_of(chunks: Iterable[bytes]) -> str:
    return _hashed(chunks).hexdigest()


def _chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb", buffering=0) as file:
        yield from iter(partial(file.read, _CHUNK_BYTES), b"")


def _hashed(chunks: Iterable[bytes]) -> xxhash.xxh3_128:
    import xxhash  # not on nodes, where a job's module may import `workflows`

    so_far = xxhash.xxh3_128()
    for chunk in chunks:
        so_far.update(chunk)
    return so_far


def remember_checksum(path: Path, value: str) -> None:
    _known[_key(path)] = value


def _key(path: Path) -> tuple[object, ...]:
    return path, *(identity(path) or ())


class ChecksumWriter(io.BufferedWriter):
    """A file that takes its checksum as it is written, which spares a second reading."""

    def __init__(self, path: Path, append: bool = False) -> None:
        super().__init__(io.FileIO(path, "a" if append else "w"))
        self._so_far = _hashed(_chunks(path))

    def write(self, data: ReadableBuffer) -> int:
        self._so_far.update(data)
        return super().write(data)

    def fileno(self) -> int:
        """Refused, so that a library such as Polars cannot write past the checksum."""
        raise io.UnsupportedOperation("fileno")

    @property
    def checksum(self) -> str:
        return self._so_far.hexdigest()


if sys.platform == "win32":
    import ctypes
    import msvcrt

    def _change_time(path: Path, status: os.stat_result) -> int:
        """On Windows ctime is the time of creation. NTFS keeps the time of the last change too."""
        basic_info = (ctypes.c_int64 * 5)()  # four times, of which it is the last, and attributes
        try:
            with path.open("rb", buffering=0) as file:
                handle = ctypes.c_void_p(msvcrt.get_osfhandle(file.fileno()))
                ask = ctypes.windll.kernel32.GetFileInformationByHandleEx
                ask(handle, 0, basic_info, ctypes.sizeof(basic_info))
        except PermissionError:  # a folder, or a file that another program holds
            return 0
        return int(basic_info[3])

else:

    def _change_time(path: Path, status: os.stat_result) -> int:
        return status.st_ctime_ns
