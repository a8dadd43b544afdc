"""A task's own access to files: in HDFS, or on the disk under mrjob's local runner."""

import os
import re
from functools import cache
from pathlib import Path
from typing import IO, cast

from hdfs_native import Client

from labjobs.runtime.blocks import ReadAt, seeking_reader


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
    if hdfs := _hdfs():
        return cast(IO[bytes], hdfs.create(path_of(url)))
    Path(url).parent.mkdir(parents=True, exist_ok=True)
    return Path(url).open("wb")
