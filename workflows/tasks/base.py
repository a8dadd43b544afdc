"""What all tasks share: complete means current, and outputs appear whole."""

import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import luigi

from workflows import cluster
from workflows.engines.base import Progress
from workflows.errors import LabError
from workflows.memo import remembering
from workflows.results.currency import why_stale
from workflows.runs import luigi_hooks, run
from workflows.runs.options import shared
from workflows.runs.watchers import Watchers
from workflows.storage.folder import OutputFolder, Record
from workflows.terminal import Bars


class LabTask(luigi.Task):
    """A task that keeps a record of what it made, and of what from."""

    output_dir: str = shared("output_dir")

    @classmethod
    def get_param_values(cls, params: Any, args: Any, kwargs: Any) -> Any:
        """The first that Luigi asks of a task that it is making."""
        luigi_hooks.expect_run()
        return super().get_param_values(params, args, kwargs)

    @cached_property
    def folder(self) -> OutputFolder:
        return OutputFolder(Path(self.output_dir))

    @property
    def record_name(self) -> str:
        raise NotImplementedError

    @property
    def title(self) -> str:
        return str(self.get_task_family())

    def ingredients(self) -> dict[str, str]:
        """A digest of each thing that the output depends on. Together, its fingerprint."""
        raise NotImplementedError

    def make(self, progress: Progress) -> None:
        raise NotImplementedError

    def announce(self) -> None:
        """Called when the run has found this task due and holds its folder, before any work."""

    def claims(self) -> dict[str, object]:
        """What it needs the output folder to hold, each with how that is to be made."""
        return {}

    def why_due(self) -> str:
        """Empty if the task's own output is current. Reads no data, and writes nothing."""
        return why_stale(self.folder, self.record_name, self.ingredients())

    def complete(self) -> bool:
        """Looks behind itself, as Luigi does not. What cannot be checked fails in `run`."""
        luigi_hooks.join_run()  # Luigi asks this first of every task, and so before any can fail
        with remembering():
            try:
                return not self.why_due() and all(task.complete() for task in self.deps())
            except LabError, OSError:
                return False

    def run(self) -> None:
        with run.working_in(self.folder) as this_run, Bars() as bars:
            this_run.refuse_rivals(self.folder, self.claims())
            if self.why_due():
                self.started = time.time()
                self.make(watchers := Watchers(self, bars))
                watchers.finish()

    def new_record(self, ingredients: dict[str, str] | None = None, **content: Any) -> Record:
        content.setdefault("started", self.started)
        return Record(ingredients or self.ingredients(), run=run.run_id(), **content)

    def hdfs_home(self) -> str:
        return cluster.connect().home_of(self.folder.path)


@LabTask.event_handler(luigi.Event.DEPENDENCY_PRESENT)
@LabTask.event_handler(luigi.Event.START)
def _met(task: LabTask) -> None:
    if this_run := run.current():
        this_run.claim(task.folder, task.claims())


@LabTask.event_handler(luigi.Event.DEPENDENCY_DISCOVERED)
def found_due(task: LabTask, dependency: luigi.Task | None = None) -> None:
    this_run = run.current()
    if this_run and not this_run.is_interrupted and this_run.is_first("due", task):
        _met(task)
        with suppress(LabError, OSError):  # it comes up again, and is reported, when a task runs
            this_run.hold(task.folder)
            task.announce()


@LabTask.event_handler(luigi.Event.FAILURE)
def _failed(task: LabTask, error: BaseException) -> None:
    run.failed(task.folder, task.title, error)
