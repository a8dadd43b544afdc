"""What map and reduce tasks share: their files, their report, and their jobs' code."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, ClassVar, Self

import polars as pl

from labjobs.runtime import frames
from labjobs.runtime.blocks import ReadAt, seeking_reader, split_blocks
from labjobs.runtime.calling import Calls, JobFailed
from labjobs.runtime.plan import Plan, Split, Step
from labjobs.runtime.reports import Piece, Stored, TaskReport
from labjobs.runtime.schedule import Stage
from labjobs.runtime.sorting import in_order

STORED = "_stored"


@dataclass
class Workspace:
    """What an engine lends its tasks. This one keeps everything on the disk."""

    output: str
    scratch: Path  # on this machine
    compression: ClassVar[frames.Compression] = "uncompressed"  # of pieces

    def create(self, path: str) -> IO[bytes]:
        """A new file, at a path below the output."""
        Path(self.output, path).parent.mkdir(parents=True, exist_ok=True)
        return Path(self.output, path).open("wb")

    def create_store(self, name: str) -> tuple[str, IO[bytes]]:
        """A new file for pieces, and the path at which a later task finds it."""
        return str(self.scratch / name), (self.scratch / name).open("wb")

    def shuffle(self, piece: Piece, packed: bytes) -> bool:
        """Send a piece straight to its reducer, if this engine does. False if it is to be kept."""
        return False

    @contextmanager
    def reader(self, path: str) -> Iterator[ReadAt]:
        with Path(path).open("rb") as file:
            yield seeking_reader(file)

    def blocks(self, split: Split, longest_line: int) -> Iterator[bytes]:
        with self.reader(split.path) as read_at:
            yield from split_blocks(read_at, split, longest_line)

    def read(self, stored: Stored) -> bytes:
        with self.reader(stored.file) as read_at:
            return read_at(stored.offset, stored.length)


class Task:
    def __init__(self, name: str, plan: Plan, stage: Stage, workspace: Workspace) -> None:
        self.plan = plan
        self.stage = stage
        self.workspace = workspace
        self.report = TaskReport(name, stage.number)
        self.position = name  # sorts as the rows in hand do among all the rows of their source
        self._files: dict[str, IO[bytes]] = {}
        self._store = "", 0  # its path, and its length so far
        self._calls: dict[int, Calls] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close_files()
        for step in self.report.steps.values():
            step.reads = dict(step.reads)  # other tasks of this process may still add to them

    @contextmanager
    def noting_failure(self, step: Step) -> Iterator[None]:
        """A job that fails falls silent, and the others go on."""
        try:
            yield
        except (JobFailed, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            report = self.report.step(step.number)
            report.error = report.error or str(error)

    def calls(self, step: Step) -> Calls:
        if step.number not in self._calls:
            tables = {name: self._table(number) for name, number in step.side_data.items()}
            calls = self._calls[step.number] = Calls(self.plan.id, step, tables)
            self.report.step(step.number).reads = calls.loaded.reads
        return self._calls[step.number]

    def _table(self, number: int) -> pl.DataFrame:
        rows = frames.joined(map(self.load, self.stage.side_data[number]))
        order = self.plan.steps[number].order
        return in_order(rows, [each for each in order if each[0] in rows]).rechunk()

    def load(self, stored: Stored) -> pl.DataFrame:
        return frames.unpack(self.workspace.read(stored))

    def send(self, piece: Piece, frame: pl.DataFrame) -> None:
        piece = piece._replace(size=frames.size_of(frame))
        packed = frames.pack(frame, self.workspace.compression)
        if self.workspace.shuffle(piece, packed):
            return
        path, offset = self._store
        if not path:
            name = f"{self.stage.number}-{self.report.name}"
            path, self._files[STORED] = self.workspace.create_store(name)
        self._files[STORED].write(packed)
        self._store = path, offset + len(packed)
        self.report.stored.append(Stored(piece, path, offset, len(packed)))

    def file(self, path: str) -> IO[bytes]:
        """Opened on first use, and kept open."""
        if path not in self._files:
            self._files[path] = self.workspace.create(path)
        return self._files[path]

    def close_files(self, prefix: str = "") -> None:
        for path in [path for path in self._files if path.startswith(prefix)]:
            self._files.pop(path).close()
