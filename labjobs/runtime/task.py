"""What map and reduce tasks share: running a job's code, and writing its parts."""

import traceback
from collections.abc import Callable
from typing import IO, Literal, Self

import polars as pl

from labjobs.job import Job
from labjobs.runtime.plan import Channels, Plan, TaskReport


def write_lines(rows: pl.DataFrame, file: IO[bytes]) -> None:
    rows.write_csv(file, include_header=False, separator="\t", quote_style="never")


class Step:
    """One job within one task. If its code fails, it falls silent and the others go on."""

    def __init__(self, task: "Task", job: Job) -> None:
        self.task = task
        self.job = job
        self.number = task.plan.steps.index(job)
        self.report = task.report.step(self.number)

    def run(
        self,
        method: Callable[[pl.LazyFrame], pl.LazyFrame],
        frame: pl.DataFrame,
        engine: Literal["in-memory", "streaming"] = "streaming",
    ) -> pl.DataFrame | None:
        if self.report.error:
            return None
        try:
            return method(frame.lazy()).collect(engine=engine)
        except (Exception, SystemExit, pl.exceptions.PanicException):
            self.report.error = traceback.format_exc()
            return None

    def combined(self, pairs: pl.DataFrame) -> pl.DataFrame | None:
        """Combined pairs are mixed with others later, so they must have the same columns."""
        return self.run(lambda frame: self.job.combine(frame).select(pairs.columns), pairs)

    def write(self, part: str, rows: pl.DataFrame) -> None:
        """Add rows to one of the result's part files."""
        for name, kind in rows.schema.items():
            if kind.is_nested() or kind in (pl.Binary, pl.Duration, pl.Object):
                self.report.error = f"the column {name!r} is {kind}, which a line cannot hold"
                return
        write_lines(rows, self.task.file(f"{self.job.result_name()}/part-{part}"))
        self.report.rows += rows.height
        self.report.columns = rows.columns


class Task:
    def __init__(self, name: str, plan: Plan, channels: Channels) -> None:
        self.name = name
        self.plan = plan
        self.channels = channels
        self.report = TaskReport(name)
        self._files: dict[str, IO[bytes]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close_files()

    def file(self, path: str) -> IO[bytes]:
        """Opened on first use, and kept open."""
        if path not in self._files:
            self._files[path] = self.channels.create(path)
        return self._files[path]

    def close_files(self, prefix: str = "") -> None:
        for path in [path for path in self._files if path.startswith(prefix)]:
            self._files.pop(path).close()
