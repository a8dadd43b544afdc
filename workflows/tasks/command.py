"""The tasks that users name on the command line, and what a run says as it starts and ends."""

from collections.abc import Sequence
from typing import Any, ClassVar

import luigi

from workflows import terminal
from workflows.engines.choice import choose_engine
from workflows.errors import LabError
from workflows.fingerprint import OWN_PACKAGES, package_of
from workflows.report import manifest
from workflows.results.reporting import REPORT, Reporter
from workflows.runs import run
from workflows.runs.options import Option, own_data, shared
from workflows.storage.folder import OutputFolder
from workflows.tasks.data import Sourced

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
    def results_folder(self) -> OutputFolder:
        """Whose results the report describes."""
        return self.folder

    @property
    def reporter(self) -> Reporter:
        return Reporter(self.folder, self.results_folder, self.author, self.language)

    def job_tasks(self) -> Sequence[Command]:
        raise NotImplementedError

    def command_line(self) -> str:
        """The command that gives the same results again."""
        module = type(self).__module__
        if package_of(module) in OWN_PACKAGES:
            module = "course" if package_of(module) == "course" else "workflows"
        words = ["luigi", "--module", module, self.get_task_family(), "--local-scheduler"]
        values = {**self.param_kwargs, "engine": self.chosen_engine.name, "force": False}
        values["output_dir"] = str(terminal.near(self.folder.path))
        words += _flags(self, values)
        for task in self.job_tasks():
            if task is not self:
                own = {k: v for k, v in task.param_kwargs.items() if k not in self.param_kwargs}
                words += _flags(task, own, f"--{task.get_task_family()}-")
        return terminal.as_typed(words)

    def announce(self) -> None:
        """The first command to reach an output folder is the one that the user gave."""
        this_run = run.current()
        assert this_run
        self.say_engine(this_run)
        asked = this_run.asked[self.folder]
        asked |= {task.title for task in self.job_tasks()}
        this_run.closing.setdefault(self.folder, lambda: self.close(asked))

    def say_engine(self, this_run: run.Run) -> None:
        engine, why = choose_engine(self.engine)
        if this_run.is_first("engine", engine):
            terminal.say(f"Engine: {engine.title}: {why}.")
            if remark := self.chosen_engine.remark():
                terminal.say(remark)

    def close(self, asked: set[str]) -> None:
        """A single job, and a run that failed, have no report task, but get their report too."""
        is_reported = bool(self.folder.record(REPORT).ingredients)
        has_failed = self.folder.failures() or self.results_folder.failures()
        if not (is_reported or has_failed or self.complete()):
            run.failed(self.folder, "Scheduler", LabError(_NOT_GRANTED.format(self.title)))
        if self.folder.failures():
            for name in manifest.of_earlier_input(self.folder):
                self.folder.set_aside(f"result/{name}")
            self.chosen_engine.withdraw(self._outdated_results())
        if self.folder.failures() or not is_reported:
            self.reporter.write(self.command_line())
        self.summarise(asked)

    def _outdated_results(self) -> list[str]:
        """Those that were set aside, and have not been made again."""
        names = self.folder.record_names()
        return [name.split("/")[-1] for name in names if name.startswith("outdated/result/")]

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
    this_run = run.current()
    if this_run and not this_run.folders:
        task.say_engine(this_run)
        terminal.say(f"{task.title} is current: see {terminal.near(task.folder.path)}")
