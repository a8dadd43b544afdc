"""A task's own access to files: in HDFS, or on the disk under mrjob's local runner."""

import io
import os
import re
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import IO, TYPE_CHECKING, cast

from hdfs_native import Client

from labjobs.runtime.blocks import ReadAt, seeking_reader

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

_closer = ThreadPoolExecutor(64)
_closing: list[Future[None]] = []


class _HdfsFile(io.RawIOBase):
    """Closes in the background, side by side with the task's other files.

    A close that reaches the NameNode before the DataNode's word of the last block is refused, as
    most are with one replica, and hdfs-native then sleeps for half a second before it asks again.
    """

    def __init__(self, hdfs: Client, path: str) -> None:
        self.writer = hdfs.create(path)

    def writable(self) -> bool:
        return True

    def write(self, data: ReadableBuffer) -> int:
        return self.writer.write(data)

    def close(self) -> None:
        if not self.closed:
            super().close()
            _closing.append(_closer.submit(self.writer.close))


@cache
def _hdfs() -> Client | None:
    """Streaming exports the job's settings, with dots as underscores."""
    url = os.environ.get("fs_defaultFS")  # noqa: SIM112
    return Client(url) if url else None


def path_of(url: str) -> str:
    return re.sub("^[a-z]+:(//[^/]*)?", "", url)


def reader(path: str) -> ReadAt:
    hdfs = _hdfs()
    return hdfs.read(path).read_range if hdfs else seeking_reader(Path(path).open("rb"))


def create(url: str) -> IO[bytes]:
    """Whole only once it is closed and `wait_until_closed` has returned."""
    if hdfs := _hdfs():
        return cast(IO[bytes], _HdfsFile(hdfs, path_of(url)))
    Path(url).parent.mkdir(parents=True, exist_ok=True)
    return Path(url).open("wb")


def wait_until_closed() -> None:
    while _closing:
        _closing.pop().result()
