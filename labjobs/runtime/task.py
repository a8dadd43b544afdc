"""What map and reduce tasks share: running a job's code, and writing its parts."""

import io
import traceback
from collections.abc import Callable
from contextlib import ExitStack
from typing import IO

import polars as pl

from labjobs.job import Job
from labjobs.runtime.plan import Channels, Plan, TaskReport


def as_text(rows: pl.DataFrame) -> memoryview:
    text = io.BytesIO()
    rows.write_csv(text, include_header=False, separator="\t", quote_style="never")
    return text.getbuffer()


class Step:
    """One job within one task. If its code fails, it falls silent and the others go on."""

    def __init__(self, task: "Task", job: Job) -> None:
        self.task = task
        self.job = job
        self.number = task.plan.steps.index(job)
        self.report = task.report.step(self.number)

    def run(
        self, method: Callable[[pl.LazyFrame], pl.LazyFrame], frame: pl.DataFrame
    ) -> pl.DataFrame | None:
        if self.report.error:
            return None
        try:
            return method(frame.lazy()).collect(engine="in-memory")
        except (Exception, pl.exceptions.PanicException):
            self.report.error = traceback.format_exc()
            return None

    def write(self, part: str, rows: pl.DataFrame) -> None:
        """Add rows to one of the result's part files."""
        self.task.file(f"{self.job.result_name()}/part-{part}").write(as_text(rows))
        self.report.rows += rows.height
        self.report.columns = rows.columns


class Task(ExitStack):
    def __init__(self, name: str, plan: Plan, channels: Channels) -> None:
        super().__init__()
        self.name = name
        self.plan = plan
        self.channels = channels
        self.report = TaskReport(name)
        self._files: dict[str, IO[bytes]] = {}

    def file(self, path: str) -> IO[bytes]:
        """Opened on first use, and kept open until `close`."""
        if path not in self._files:
            self._files[path] = self.enter_context(self.channels.create(path))
        return self._files[path]

    def close(self) -> None:
        self._files.clear()
        super().close()
