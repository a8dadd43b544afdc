"""The tasks that users name on the command line, and what a run says as it starts and ends."""

import shlex
from contextlib import suppress
from typing import TYPE_CHECKING, Any, ClassVar

import luigi

from workflows import cluster, terminal
from workflows.errors import LabError
from workflows.report import manifest
from workflows.storage.folder import OutputFolder
from workflows.storage.hdfs import SUCCESS
from workflows.tasks import lifetime
from workflows.tasks.data import Sourced
from workflows.tasks.options import Option, own_data, shared

if TYPE_CHECKING:
    from workflows.tasks.job import JobTask

_NOT_GRANTED = (
    "Luigi did not run {}. If luigid still counts a killed run's tasks as running, it lets go of "
    "them within a minute or two: run again."
)


class Command(Sourced):
    DATA: ClassVar = ("sogou", "shopping", "numbers", "text")

    sogou: str = own_data("sogou")
    shopping: str = own_data("shopping")
    numbers: str = own_data("numbers")
    text: str = own_data("text")
    max_bad_rows: float = shared("max_bad_rows")
    max_download: str = shared("max_download")
    force: bool = shared("force")
    language: str = shared("language")
    author: str = shared("author")

    @property
    def chosen_engine(self) -> str:
        return cluster.choose_engine(self.engine)[0]

    @property
    def results_folder(self) -> OutputFolder:
        """Whose results the report describes."""
        return self.folder

    def job_tasks(self) -> list["JobTask"]:
        raise NotImplementedError

    def command_line(self) -> str:
        """The command that gives the same results again."""
        module = type(self).__module__
        module = "workflows" if module.partition(".")[0] in ("labjobs", "workflows") else module
        words = ["luigi", "--module", module, self.get_task_family(), "--local-scheduler"]
        values = {**self.param_kwargs, "engine": self.chosen_engine, "force": False}
        values["output_dir"] = str(terminal.near(self.folder.path))
        words += _flags(self, values)
        for task in self.job_tasks():
            if task is not self:
                own = {k: v for k, v in task.param_kwargs.items() if k not in self.param_kwargs}
                words += _flags(task, own, f"--{task.get_task_family()}-")
        return shlex.join(words)

    def announce(self) -> None:
        """The first command to reach an output folder is the one that the user gave."""
        run = lifetime.current()
        assert run
        self.say_engine(run)
        root, asked = run.commands.setdefault(self.folder, (self, set()))
        asked |= {task.title for task in self.job_tasks()}
        run.closing[self.folder] = lambda: root.close(asked)

    def say_engine(self, run: lifetime.Run) -> None:
        engine, why = cluster.choose_engine(self.engine)
        if run.is_first("engine", engine):
            terminal.say(f"Engine: {engine}{' (embedded)' * (engine == 'local')}: {why}.")
            with suppress(LabError):  # the first task to need the cluster reports it
                if engine == "hadoop" and (remark := cluster.connect().remark):
                    terminal.say(remark)

    def withdraw_report(self) -> None:
        for name in ("manifest", "report"):
            self.folder.remove(name)

    def close(self, asked: set[str]) -> None:
        """A single job, and a run that failed, have no report task, but get their report too."""
        from workflows.tasks.reporting import write_manifest, write_report

        is_reported = bool(self.folder.record("report").ingredients)
        if not (is_reported or self.folder.failures() or self.complete()):
            lifetime.failed(self.folder, "Scheduler", LabError(_NOT_GRANTED.format(self.title)))
        if self.folder.failures():
            for name in manifest.of_earlier_input(self.folder):
                self.folder.set_aside(f"result/{name}")
            self._unmark_outdated_outputs()
        if self.folder.failures() or not is_reported:
            write_manifest(self, self.command_line())
            write_report(self)
        self.summarise(asked)

    def _unmark_outdated_outputs(self) -> None:
        """In HDFS, too, the output of earlier input must not look finished."""
        outdated = {
            name: record.in_hdfs
            for name, record in self.folder.records("computed").items()
            if record.ingredients != self.folder.record(f"result/{name}").ingredients
        }
        if outdated and self.chosen_engine == "hadoop":
            with suppress(LabError):
                marks = [f"{path}/{SUCCESS}" for paths in outdated.values() for path in paths]
                cluster.connect().hdfs.delete(marks)

    def summarise(self, asked: set[str]) -> None:
        terminal.summarise(manifest.read(self.folder), self.folder.path, asked)


def _flags(task: luigi.Task, values: dict[str, Any], prefix: str = "--") -> list[str]:
    return [
        f"{prefix}{option.flag[2:]}={values[name]}"
        for name, option in task.get_params()
        if isinstance(option, Option) and values.get(name, option.default) != option.default
    ]


@Command.event_handler(luigi.Event.DEPENDENCY_PRESENT)
def _found_current(task: Command) -> None:
    run = lifetime.current()
    if run and not run.folders:
        task.say_engine(run)
        terminal.say(f"{task.title} is current: see {terminal.near(task.folder.path)}")
