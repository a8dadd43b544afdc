"""A job's output in HDFS, as a Luigi target that starts no JVM."""

import io
import posixpath
from collections.abc import Callable, Iterator
from typing import IO, TYPE_CHECKING, Any

import luigi.contrib.hdfs
from luigi.target import FileSystem

from workflows.storage.hdfs import SUCCESS, Hdfs

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer


class _LuigiView(FileSystem):
    def __init__(self, connect: Callable[[], Hdfs]) -> None:
        self.connect = connect

    def exists(self, path: str) -> bool:
        return bool(self.connect().files(path))

    def remove(self, path: str, recursive: bool = True, skip_trash: bool = True) -> None:
        self.connect().delete([path])

    def listdir(self, path: str) -> list[str]:
        return [file.path for file in self.connect().files(path)]


class PartsTarget(luigi.contrib.hdfs.HdfsTarget):
    """A folder of text part files with `_SUCCESS`. `open` reads the parts one after another."""

    def __init__(self, path: str, connect: Callable[[], Hdfs]) -> None:
        super().__init__(path, fs=_LuigiView(connect))
        self.connect = connect

    def exists(self) -> bool:
        return bool(self.fs.exists(f"{self.path}/{SUCCESS}"))

    def open(self, mode: str = "r") -> IO[Any]:
        if mode not in ("r", "rb"):
            raise ValueError(f"only its job writes {self.path}")
        if not self.exists():
            raise FileNotFoundError(f"{self.path} is not in HDFS")
        stream = io.BufferedReader(_Joined(self._parts()), 1 << 20)
        return stream if mode == "rb" else io.TextIOWrapper(stream, "utf-8", newline="\n")

    def _parts(self) -> Iterator[IO[bytes]]:
        hdfs = self.connect()
        for file in hdfs.files(self.path):
            if posixpath.basename(file.path) != SUCCESS:
                with hdfs.open(file) as part:
                    yield part


class _Joined(io.RawIOBase):
    def __init__(self, parts: Iterator[IO[bytes]]) -> None:
        self.parts = parts
        self.part = next(parts, None)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: WriteableBuffer) -> int:
        room = memoryview(buffer)
        while self.part is not None:
            if data := self.part.read(len(room)):
                room[: len(data)] = data
                return len(data)
            self.part = next(self.parts, None)
        return 0
