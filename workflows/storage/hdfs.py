"""HDFS as the product uses it. Each operation takes a batch, since one may cost a JVM."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple

from workflows.fingerprint import digest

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
