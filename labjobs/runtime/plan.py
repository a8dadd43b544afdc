"""What an engine tells its tasks, what it lends them, and what they tell it back."""

import dataclasses
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, NamedTuple, Protocol

import polars as pl

from labjobs.datasets.base import DataSet
from labjobs.job import Job, Sort


def with_earlier_steps(*jobs: Job) -> list[Job]:
    """The jobs and all the steps that feed them, each once."""
    earlier = (step for job in jobs for step in with_earlier_steps(*job.earlier_steps()))
    return list(dict.fromkeys([*earlier, *jobs]))


class Plan:
    """The jobs that run together. A step is known by its place in `steps`."""

    def __init__(self, jobs: list[Job], partitions: int) -> None:
        self.jobs = jobs
        self.steps = with_earlier_steps(*jobs)
        self.partitions = partitions

    def dataset(self, name: str) -> DataSet:
        return next(job.dataset() for job in self.jobs if job.dataset().name == name)

    def readers_of(self, source: DataSet | Job) -> list[Job]:
        return [job for job in self.steps if source in (job.earlier_steps() or [job.dataset()])]

    def shuffles(self) -> int:
        reducing = (job for job in self.steps if job.defines("reduce") or isinstance(job, Sort))
        return max((job.depth() + 1 for job in reducing), default=0)


class Split(NamedTuple):
    dataset: str
    file: int  # place among the data set's files
    path: str
    size: int  # of the file
    start: int
    end: int

    @property
    def name(self) -> str:
        """Sorts in input order."""
        return f"{self.file:06}-{self.start:014}"


class Piece(NamedTuple):
    """Where a frame of pairs goes. A reducer gets its pieces in this tuple's order."""

    step: int
    partition: int
    order: str


class Channels(Protocol):
    """A task's two ways out, and a local folder for what does not fit in memory."""

    scratch: Path

    def shuffle(self, piece: Piece, pairs: pl.DataFrame) -> None: ...

    def create(self, path: str) -> IO[bytes]:
        """A new file, at a path relative to the submission's output."""


@dataclass
class StepReport:
    pairs: int = 0  # out of map, before any combining
    rows: int = 0  # written to the result
    columns: list[str] = field(default_factory=list)
    key_types: list[str] = field(default_factory=list)  # by which its parts are merged
    error: str = ""  # the traceback, if the job's own code failed


@dataclass
class TaskReport:
    """What one map task did with its splits, or one reduce task with its partitions."""

    name: str
    splits: list[Split] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)  # for each split, blank lines too
    used: int = 0
    rejected: int = 0
    host: str = ""  # these three are filled in on Hadoop
    bytes_in: int = 0
    peak_memory: int = 0
    refusal: str = ""  # why the input cannot be read at all
    steps: dict[int, StepReport] = field(default_factory=dict)

    @classmethod
    def from_json(cls, text: bytes) -> "TaskReport":
        report = cls(**json.loads(text))
        report.splits = [Split(*split) for split in report.splits]
        stored: dict[Any, Any] = report.steps
        report.steps = {int(number): StepReport(**step) for number, step in stored.items()}
        return report

    def to_json(self) -> bytes:
        return json.dumps(dataclasses.asdict(self)).encode()

    def step(self, number: int) -> StepReport:
        return self.steps.setdefault(number, StepReport())
