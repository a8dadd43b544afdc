"""Map and reduce tasks on one machine: pieces go into spill files, and are found by an index."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, NamedTuple

import polars as pl

from labjobs.runtime.blocks import seeking_reader, split_blocks
from labjobs.runtime.mapping import run_map_task
from labjobs.runtime.partitions import pack, read_packed
from labjobs.runtime.plan import Piece, Plan, Split, TaskReport
from labjobs.runtime.reducing import run_reduce_task

SPILL_FOLDER = "_spill"


class Spilled(NamedTuple):
    piece: Piece
    file: str
    offset: int
    length: int


Done = tuple[TaskReport, list[Spilled]]


class _Channels:
    def __init__(self, output: Path, task: str) -> None:
        self.output = output
        self.scratch = output / SPILL_FOLDER
        self.spill_file = self.scratch / task
        self.index: list[Spilled] = []

    def shuffle(self, piece: Piece, pairs: pl.DataFrame) -> None:
        with self.spill_file.open("ab") as file:
            self.index.append(Spilled(piece, file.name, file.tell(), file.write(pack(pairs))))

    def create(self, path: str) -> IO[bytes]:
        (self.output / path).parent.mkdir(parents=True, exist_ok=True)
        return (self.output / path).open("wb")


def map_task(plan: Plan, output: Path, splits: list[Split]) -> Done:
    channels = _Channels(output, splits[0].name)
    return run_map_task(plan, splits, _read, channels), channels.index


def reduce_task(plan: Plan, output: Path, spilled: list[Spilled]) -> Done:
    name = "r{:03}-{:04}".format(*spilled[0].piece)
    channels = _Channels(output, name)
    return run_reduce_task(plan, name, _load(spilled), channels), channels.index


def _read(split: Split, limit: int) -> Iterator[bytes]:
    with Path(split.path).open("rb") as file:
        yield from split_blocks(seeking_reader(file), split, limit)


def _load(spilled: Iterable[Spilled]) -> Iterator[tuple[Piece, pl.DataFrame]]:
    for piece, path, offset, length in spilled:
        with Path(path).open("rb") as file:
            yield piece, read_packed(file, offset, length)
