"""Frames on their way through a task: packed, measured, and set aside on the disk."""

import io
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, Self

import polars as pl

GROUP_BYTES = 20 << 20  # the most that is reduced or sorted at once
TEXTS = (pl.String, pl.Categorical, pl.Enum)

Frames = Iterable[pl.DataFrame]
Shares = Iterable[tuple[int, pl.DataFrame]]
Compression = Literal["uncompressed", "lz4"]


def pack(frame: pl.DataFrame, compression: Compression = "uncompressed") -> bytes:
    return frame.write_ipc_stream(None, compression=compression).getvalue()


def unpack(packed: bytes) -> pl.DataFrame:
    return pl.read_ipc_stream(io.BytesIO(packed))


def joined(frames: Frames) -> pl.DataFrame:
    """An empty frame may have guessed its types, and so counts only where all are empty."""
    frames = list(frames)
    return pl.concat([each for each in frames if each.height] or frames, how="vertical_relaxed")


def size_of(*frames: pl.DataFrame) -> int:
    """Polars' estimate leaves out the 16 bytes by which it finds each string."""
    size = 0
    for frame in frames:
        size += int(frame.estimated_size())
        for at, kind in enumerate(frame.dtypes):
            if kind == pl.String:
                size += 16 * frame.height
            elif kind == pl.List(pl.String):
                size += 16 * int(frame.to_series(at).list.len().sum())
    return size


def by_number(frame: pl.DataFrame, number: pl.Series) -> Shares:
    numbered = frame.with_columns(number.cast(pl.UInt16).alias("\tshare"))
    shares = numbered.partition_by("\tshare", as_dict=True, include_key=False)
    return [(at, share) for (at,), share in shares.items()]


def in_batches(frames: Frames, least_bytes: int) -> Iterator[pl.DataFrame]:
    """Neighbours joined until they have so many bytes."""
    held, size = [], 0
    for frame in frames:
        held.append(frame)
        size += size_of(frame)
        if size >= least_bytes:
            size = 0
            yield joined(drained(held))
    if held:
        yield joined(drained(held))


def drained[Item](held: list[Item]) -> Iterator[Item]:
    """Lets go of each item as it is given."""
    while held:
        yield held.pop(0)


class Spill:
    """A temporary file of frames, which come back in order for each label."""

    def __init__(self, scratch: Path) -> None:
        self.file = tempfile.TemporaryFile(dir=scratch)  # noqa: SIM115 - closed on leaving
        self.places: dict[object, list[tuple[int, int]]] = defaultdict(list)
        self.end = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.file.close()

    def add(self, label: object, frame: pl.DataFrame) -> None:
        self.file.seek(self.end)
        length = self.file.write(pack(frame))
        self.places[label].append((self.end, length))
        self.end += length

    def frames(self, label: object) -> Iterator[pl.DataFrame]:
        for offset, length in self.places.get(label, ()):
            self.file.seek(offset)
            yield unpack(self.file.read(length))
