"""Our side: the `luigi` command, as users type it."""

import json
import shutil
import sysconfig
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.equality import Answers
from benchmarks.timing import Command, Failed, Pass, peak_bytes, run, timed
from course.tasks import RunCourse
from workflows.report import manifest
from workflows.runs import catalogue
from workflows.storage.folder import OutputFolder
from workflows.tasks.suites import RunAllHomework, RunLogProfile

Jobs = tuple[str, ...]
HOMEWORK = tuple(job.__name__ for job in RunAllHomework.members)
PROFILE = tuple(job.__name__ for job in RunLogProfile.members)
COURSE = tuple(job.__name__ for job in RunCourse.members)
_SUITES = {HOMEWORK: "RunAllHomework", PROFILE: "RunLogProfile", COURSE: "RunCourse"}
SEARCHES = [job for job in HOMEWORK if hasattr(catalogue.JOBS[job], "keyword")]


def luigi(module: str, task: str, *options: object) -> Command:
    program = Path(sysconfig.get_path("scripts"), "luigi")
    return [program, "--module", module, task, "--local-scheduler", *options]


def empty_task() -> Pass:
    return timed(luigi("benchmarks.empty_task", "Empty"))


def datasets_of(job: str) -> list[str]:
    return [dataset.name for dataset in catalogue.JOBS[job]().all_datasets()]


def dataset_of(job: str) -> str:
    [only] = datasets_of(job)
    return only


def result_name(job: str) -> str:
    return catalogue.JOBS[job].result_name()


def title(jobs: Jobs) -> str:
    return {HOMEWORK: "Ten jobs", PROFILE: "Nine analyses"}.get(jobs, " + ".join(tasks(jobs)))


def tasks(jobs: Jobs) -> Sequence[str]:
    """Only a whole suite has one command."""
    return [_SUITES[jobs]] if jobs in _SUITES else jobs


@dataclass
class Lab:
    """An output folder, an engine and the input."""

    folder: Path
    engine: str
    scale: float
    answers: Answers
    own: Mapping[str, Path] = field(default_factory=dict)  # in place of generated data sets
    keyword: str = ""  # in place of each job's own
    reads: Jobs = HOMEWORK  # whose data is put in place
    runs: list[dict[str, Any]] = field(default_factory=list, init=False)  # run.json's `hadoop`

    @property
    def data(self) -> Hashable:
        """Equal wherever results must be."""
        return self.scale, self.keyword, *self.own.values()

    def location(self, dataset: str) -> Path:
        return self.own.get(dataset, self.folder / "data" / dataset)

    def command(self, task: str, *options: str) -> Command:
        own = [f"--{dataset}={path}" for dataset, path in self.own.items()]
        keywords = [f"--{job}-keyword={self.keyword}" for job in SEARCHES if self.keyword]
        module = "course" if task in (*COURSE, _SUITES[COURSE]) else "workflows"
        return luigi(module, task, *self._options(), *own, *keywords, *options)

    def put_data_in_place(self) -> Pass:
        names = (name for job in self.reads for name in datasets_of(job))
        given = json.dumps({name: str(self.own.get(name, "")) for name in names})
        return timed(luigi("benchmarks.data_task", "Data", *self._options(), f"--given={given}"))

    def together(self, jobs: Jobs) -> Pass:
        return self._pass(tasks(jobs))

    def alone(self, jobs: Jobs) -> Pass:
        return self._pass(jobs)

    def peak_bytes(self, jobs: Jobs) -> int:
        self.put_data_in_place()
        return max(peak_bytes(self._afresh(task)) for task in tasks(jobs))

    def from_nothing(self, jobs: Jobs) -> Pass:
        self.delete()
        return Pass(sum(timed(self.command(task)).seconds for task in tasks(jobs)))

    def with_nothing_to_do(self, jobs: Jobs) -> Command:
        """A command that has been seen to find everything current."""
        command = self.command(tasks(jobs)[0])
        run(command)
        if "is current" not in (printed := run(command)):
            raise Failed(f"A second run found work to do:\n{printed}")
        return command

    def as_own_files(self, folder: Path) -> Lab:
        """The same data, given as a user's files, so that every row is checked."""
        self.put_data_in_place()
        return Lab(folder, self.engine, self.scale, self.answers, self._locations())

    def _locations(self) -> dict[str, Path]:
        return {dataset_of(job): self.location(dataset_of(job)) for job in HOMEWORK}

    def delete(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def _options(self) -> list[str]:
        return [f"--engine={self.engine}", f"--scale={self.scale}", f"--output-dir={self.folder}"]

    def _afresh(self, task: str) -> Command:
        """Like a peer, a run finds no earlier result, and knows nothing of the user's own files."""
        shutil.rmtree(self.folder / "results", ignore_errors=True)
        for dataset in self.own if self.engine == "local" else ():
            for record in ("intake", "rows"):
                OutputFolder(self.folder).remove(f"{record}/{dataset}")
        return self.command(task, "--force")

    def _pass(self, names: Sequence[str]) -> Pass:
        self.put_data_in_place()
        each = {}
        for task in names:
            each[task] = timed(self._afresh(task)).seconds
            for job in manifest.read(OutputFolder(self.folder))["jobs"]:
                self.answers.note_ours(self.data, job["name"], self.folder / job["result"])
                if job["hadoop"] and job["hadoop"] not in self.runs:
                    self.runs.append(job["hadoop"])
        shutil.rmtree(self.folder / "results")
        return Pass(sum(each.values()), each)
