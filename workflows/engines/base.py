"""What an engine is, what it is given, and what it gives back."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import luigi

from labjobs import Job, LineByLine
from labjobs.runtime.plan import Scan
from labjobs.runtime.reports import TaskReport
from workflows.engines.planning import Planned
from workflows.storage.folder import OutputFolder

# In a task's environment, these have glibc keep a block's memory for the next block.
REUSE_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(16 << 20), "MALLOC_TOP_PAD_": str(8 << 20)}


class Progress:
    """Where work reports how far it is. This one tells nobody."""

    def show(self, phase: str, done: float, total: float) -> None:
        """May be called from any thread."""

    def track(self, url: str) -> None:
        """The page on which the work can be watched."""

    def counter(self, phase: str, total: float) -> Callable[[int], None]:
        done = 0

        def advance(more: int) -> None:
            nonlocal done
            done += more
            self.show(phase, done, total)

        self.show(phase, 0, total)
        return advance


@dataclass
class Execution:
    """Jobs that ran together, and what their tasks reported."""

    planned: Planned
    started: float
    finished: float = 0
    reports: list[TaskReport] = field(default_factory=list)
    outputs: dict[int, str] = field(default_factory=dict)  # the folder of each stage from one on
    error: str = ""  # if it failed as a whole
    facts: dict[str, Any] = field(default_factory=dict)  # of Hadoop's applications

    def output_of(self, stage: int) -> str:
        return self.outputs[max(first for first in self.outputs if first <= stage)]


class Parts(NamedTuple):
    """A finished result, as part files."""

    folder: str
    size: int
    in_hdfs: dict[str, str]  # the folder with its identity, if it lasts there
    url: str | None = None


class Batch(ABC):
    """An engine at work on some jobs."""

    def __init__(self, scratch: Path, progress: Progress) -> None:
        self.scratch = scratch
        self.progress = progress
        self.stop = threading.Event()

    @abstractmethod
    def run(self, jobs: Sequence[Job], scans: Mapping[str, Scan]) -> Generator[Execution]:
        """Run the jobs in as few executions as pays, and give each as it ends."""

    @abstractmethod
    def run_mrjob(self, job: LineByLine, execution: Execution) -> dict[str, Any]:
        """Run an ordinary mrjob class over the lines that its scan left, and give its facts."""

    @abstractmethod
    def rejected(self, execution: Execution, stage: int, dataset: str) -> Path:
        """A folder on this machine with that scan's `_rejected`."""

    @abstractmethod
    def keep(self, execution: Execution, jobs: Sequence[Job]) -> list[Parts]:
        """Make each job's parts final."""

    @abstractmethod
    def fetch(self, parts: Mapping[str, int]) -> list[Path]:
        """Each of these folders of parts, given with its size, as a folder on this machine."""


@dataclass(frozen=True)
class Engine(ABC):
    folder: OutputFolder

    name: ClassVar[str]  # as --engine and run.json have it
    title: ClassVar[str]
    uses_hdfs: ClassVar[bool]  # its inputs lie there, and its results stay there

    @abstractmethod
    def batch(
        self, jobs: Sequence[Job], scratch: Path, progress: Progress
    ) -> AbstractContextManager[Batch]:
        """`jobs` are those that are to be computed. With none, results are only fetched."""

    @abstractmethod
    def target(self, result_name: str) -> luigi.Target:
        """What a job's Luigi task gives as its output."""

    def remark(self) -> str:
        """What a run should say of it, if anything."""
        return ""

    def withdraw(self, result_names: Sequence[str]) -> None:  # noqa: B027 - most keep no copy
        """Its own copies of these results must no longer look finished."""
