"""HDFS as the product uses it. Each operation takes a batch, since one may cost a JVM."""

import io
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from labjobs.runtime.blocks import ReadAt
from workflows.fingerprint import digest

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

SUCCESS = "_SUCCESS"
Advance = Callable[[int], None]  # told of each further so many bytes


class HdfsFile(NamedTuple):
    path: str
    size: int
    version: str  # changes when the file is replaced or appended to
    block_size: int


class Hdfs(ABC):
    """Paths are absolute, with no scheme or host."""

    @abstractmethod
    def files(self, path: str) -> list[HdfsFile]:
        """The file at `path`, or all below it, in order; none if it is missing."""

    @abstractmethod
    def glob(self, pattern: str) -> list[str]:
        """The files and folders that match."""

    @abstractmethod
    def open(self, file: HdfsFile) -> BinaryIO:
        """For reading; seekable."""

    @abstractmethod
    def upload(self, files: Mapping[str, Path], folder: str, advance: Advance) -> None:
        """Copy local files into a new folder, under the given names."""

    @abstractmethod
    def download(self, folders: Sequence[str], into: Path, advance: Advance) -> None:
        """Copy each folder or file, under its last name."""

    @abstractmethod
    def move(self, folders: Sequence[str], into: str) -> None:
        """Rename each folder to `into/<its last name>`, in place of what is there."""

    @abstractmethod
    def make_folders(self, folders: Sequence[str]) -> None: ...

    @abstractmethod
    def touch(self, paths: Sequence[str]) -> None:
        """Create empty files."""

    @abstractmethod
    def delete(self, paths: Sequence[str]) -> None:
        """With all below them. Missing paths are ignored."""

    @abstractmethod
    def check_writable(self) -> None:
        """Raise LabError if HDFS is unreachable, in safe mode, or has no DataNode."""

    def identity(self, path: str) -> str:
        """Changes with anything below `path`."""
        return digest(self.files(path))


def seekable(read_at: ReadAt, size: int) -> BinaryIO:
    """A file object over reads of ranges."""
    return io.BufferedReader(_Ranges(read_at, size), 1 << 20)


class _Ranges(io.RawIOBase):
    def __init__(self, read_at: ReadAt, size: int) -> None:
        self.read_at = read_at
        self.size = size
        self.position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self.position = offset + (0, self.position, self.size)[whence]
        return self.position

    def readinto(self, buffer: WriteableBuffer) -> int:
        room = memoryview(buffer)
        length = min(len(room), self.size - self.position)
        data = self.read_at(self.position, length) if length > 0 else b""
        room[: len(data)] = data
        self.position += len(data)
        return len(data)

    def readall(self) -> bytes:
        return self.read(max(self.size - self.position, 0)) or b""  # not a request for each 8 KB
