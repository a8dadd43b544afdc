"""The embedded engine: splits, a pool of threads, and spill files.

Polars does its work outside the GIL, so threads fill every core as processes would, with no
start-up cost and nothing to leave behind.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import IO, NamedTuple

import polars as pl

from labjobs.runtime.blocks import seeking_reader, split_blocks
from labjobs.runtime.mapping import run_map_task
from labjobs.runtime.partitions import GROUP_BYTES, pack, read_packed
from labjobs.runtime.plan import Piece, Plan, Split, TaskReport
from labjobs.runtime.reducing import run_reduce_task
from labjobs.runtime.threads import in_threads
from workflows.config import tuning
from workflows.engines.base import PARTITION_BYTES, Progress, Scan, Submission, packed

_SPLIT_BYTES = (4 << 20, 64 << 20)
_MOST_PARTITIONS = 32  # a larger partition is cut again by its reducer


class _Spilled(NamedTuple):
    piece: Piece
    file: Path
    offset: int
    length: int


class _Disk:
    """One task's channels: its pieces go into one spill file, and are found again by an index."""

    def __init__(self, output: Path, task: str, index: list[_Spilled]) -> None:
        self.output = output
        self.scratch = output / "_spill"
        self.spill_file = self.scratch / task
        self.index = index

    def shuffle(self, piece: Piece, pairs: pl.DataFrame) -> None:
        with self.spill_file.open("ab") as file:
            offset = file.tell()
            self.index.append(_Spilled(piece, self.spill_file, offset, file.write(pack(pairs))))

    def create(self, path: str) -> IO[bytes]:
        (self.output / path).parent.mkdir(parents=True, exist_ok=True)
        return (self.output / path).open("wb")


def run(scan: Scan, output: Path, progress: Progress) -> Submission:
    """Run a scan's jobs, leaving their parts below `output`."""
    settings = tuning()
    threads = settings.threads or pl.thread_pool_size()
    partitions = settings.reducers or min(scan.size // PARTITION_BYTES + 1, _MOST_PARTITIONS)
    plan = Plan(scan.jobs, partitions)
    submission = Submission([scan], plan, str(output), started=time.time())
    (output / "_spill").mkdir(parents=True)
    index: list[_Spilled] = []

    least, most = _SPLIT_BYTES
    split_bytes = settings.split_bytes() or min(max(scan.size // (6 * threads), least), most)
    read = _reader(progress.counter(f"map {scan.dataset}", scan.size))

    def map_task(splits: list[Split]) -> TaskReport:
        return run_map_task(plan, splits, read, _Disk(output, splits[0].name, index))

    def reduce_task(spilled: list[_Spilled]) -> TaskReport:
        name = "r{:03}-{:04}".format(*spilled[0].piece)
        report = run_reduce_task(plan, name, _load(spilled), _Disk(output, name, index))
        advance(len(spilled))
        return report

    submission.reports += in_threads(
        map_task, packed(scan.splits(split_bytes), split_bytes), threads
    )
    for depth in range(plan.shuffles()):
        due = sorted(each for each in index if plan.steps[each.piece.step].depth() == depth)
        advance = progress.counter(f"reduce {scan.dataset}", len(due))
        shares = _reduce_shares(due, 0 if settings.reducers else GROUP_BYTES // 4)
        submission.reports += in_threads(reduce_task, shares, threads)
    for spill_file in {each.file for each in index}:
        spill_file.unlink()
    submission.finished = time.time()
    return submission


def _reader(advance: Callable[[int], None]) -> Callable[[Split, int], Iterator[bytes]]:
    def read(split: Split, limit: int) -> Iterator[bytes]:
        with Path(split.path).open("rb") as file:
            for block in split_blocks(seeking_reader(file), split, limit):
                yield block
                advance(len(block))

    return read


def _reduce_shares(spilled: list[_Spilled], least_bytes: int) -> list[list[_Spilled]]:
    """Whole partitions for each reduce task: neighbours go together until they are worth one."""
    shares: dict[int, list[list[_Spilled]]] = defaultdict(list)
    size = 0
    for (step, _), partition in groupby(spilled, lambda each: each.piece[:2]):
        if not shares[step] or size >= least_bytes:
            shares[step].append([])
            size = 0
        for each in partition:
            shares[step][-1].append(each)
            size += each.length
    return [share for of_step in shares.values() for share in of_step]


def _load(spilled: Iterable[_Spilled]) -> Iterator[tuple[Piece, pl.DataFrame]]:
    for piece, path, offset, length in spilled:
        with path.open("rb") as file:
            yield piece, read_packed(file, offset, length)
