"""What the tasks that judge people's work share: above all, a job's right answer."""

import importlib.util
import inspect
from collections.abc import Container, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import luigi

from labjobs.datasets.base import DataSet
from labjobs.job import Job
from workflows import checker, terminal
from workflows.engines.embedded import Embedded
from workflows.errors import LabError
from workflows.fingerprint import digest
from workflows.results.result import Result
from workflows.runs import catalogue, run
from workflows.runs.options import one_of, own_data
from workflows.tasks.base import found_due
from workflows.tasks.command import Command
from workflows.tasks.data import DataTask, Intake
from workflows.tasks.job import JobTask, task_for
from workflows.tasks.mapreduce import MapReduce

if TYPE_CHECKING:
    from workflows.checker.data import Data
    from workflows.checker.of_job import RightAnswer

BOUNDARY = Path(checker.__file__).with_name("boundary")


def know_the_course(name: str, known: Container[str]) -> None:
    """Its jobs and data sets can be named whichever module Luigi was given."""
    if name not in known and importlib.util.find_spec("course"):
        import_module("course")


def known_datasets() -> dict[str, DataSet]:
    return {each.name: each for job in catalogue.JOBS.values() for each in job().all_datasets()}


def job_name(value: Any) -> str:
    know_the_course(value, catalogue.JOBS)
    return one_of(*catalogue.JOBS)(value)


def boundary_of(job: type[Job], dataset: DataSet) -> str:
    """`boundary/<data set>/` beside the job's file, or else the lab's. Empty if there is none."""
    beside = Path(getattr(inspect.getmodule(job), "__file__", "")).parent / "boundary"
    found = (top / dataset.name for top in (beside, BOUNDARY) if (top / dataset.name).is_dir())
    return str(next(found, ""))


def data_of(source: DataTask) -> Data:
    from workflows.checker.data import Data

    originals = source.located() if isinstance(source, Intake) else []
    return Data(source.data_set, source.engine_files(), originals)


class Reference:
    """It is made in a folder of its own, so that it replaces none of the user's results."""

    def __init__(self, job: JobTask, locations: Sequence[str], folder: Path) -> None:
        """`locations` has each data set's files, or nothing for the generated ones."""
        is_remote = any("hdfs://" in location for location in locations)
        self.job = job
        self.task: MapReduce = job.clone(
            MapReduce,
            jobs=[job.request._replace(locations=tuple(locations))],
            engine=job.engine if is_remote else Embedded.name,
            output_dir=folder,
            max_download="",
        )

    @property
    def _result(self) -> Result:
        return self.task.results()[0]

    def _sources(self) -> list[DataTask]:
        return [self.task.source_of(*each) for each in self.task.jobs[0].data().items()]

    def basis(self) -> str:
        """Changes with the right answer, and with the rules that its job states."""
        return digest(self._result.ingredients(), repr(self.job.job_class.checking))

    @property
    def lines(self) -> int:
        return int(self._result.record().facts["rows_out"])

    def data_files(self) -> list[Path]:
        files = (file for source in self._sources() for file in source.engine_files())
        return [Path(file.path) for file in files if not file.block_size]

    def right_answer(self) -> RightAnswer:
        from workflows.checker.of_job import RightAnswer

        result, record = self._result, self._result.record()
        parts = sorted(record.files.keys() - {result.file}) or [result.file]
        return RightAnswer(
            result.job,
            list(map(data_of, self._sources())),
            [result.folder.path / part for part in parts],
            record.facts["columns"],
            record.facts["rows_in"] == record.facts["rows_out"],
        )


class Judging(Command):
    """It writes the report itself. A `complaint` in its record fails it, with a sound report."""

    def references(self) -> list[Reference]:
        raise NotImplementedError

    def requires(self) -> list[luigi.Task]:
        return [each.task for each in self.references()]

    def job_named(self, name: str, parameters: Mapping[str, Any] = {}, **shared: Any) -> JobTask:
        try:
            kind = task_for(catalogue.JOBS[job_name(name)])
        except ValueError as error:
            raise LabError(f"job cannot be {name!r}: {error}") from None
        if unknown := parameters.keys() - kind.job_class.parameter_types().keys():
            raise LabError(f"{name} has no parameter {min(unknown)}")
        job: JobTask = self.clone(kind, **parameters, **shared)
        return job

    def choose_data(
        self, job: JobTask, asked: str, given: str | Mapping[str, str] = ""
    ) -> tuple[str, list[str]]:
        """What kind of data it is, and each data set's files.

        `asked` is boundary, generated, or else the files that are given, if any. With none, `usual`
        means the boundary data. One folder for several data sets has files named after each.
        """
        datasets = job.request.job.all_datasets()
        if isinstance(given, str) and given:
            given = {e.name: f"{given}/{e.name}*" if datasets[1:] else given for e in datasets}
        named = dict(given or {})
        if unknown := named.keys() - {each.name for each in datasets}:
            raise LabError(f"{job.title} reads no data set {min(unknown)}")
        own = [named.get(each.name) or getattr(job, each.option) for each in datasets]
        boundary = [boundary_of(job.job_class, each) for each in datasets]
        if asked in ("auto", "usual") and any(own):
            return "supplied", own
        if asked == "boundary" and not all(boundary):
            raise LabError(f"{job.title} has no boundary data")
        if asked in ("boundary", "usual") and all(boundary):
            return "boundary", boundary
        return "generated", [""] * len(datasets)

    def why_not_made(self) -> str:
        if self.force and self.folder.record(self.record_name).run != run.run_id():
            return "forced"
        return super().why_due()

    def _complaint(self) -> str:
        return str(self.folder.record(self.record_name).facts.get("complaint", ""))

    def why_due(self) -> str:
        if reason := self.why_not_made() or self._complaint():
            return reason
        report, manifest = self.folder.record("report"), self.folder.record("manifest")
        made_for = report.ingredients.get("language"), manifest.ingredients.get("author")
        is_current = self.folder.is_intact(report) and made_for == (self.language, self.author)
        return "" if is_current else "no report yet"

    def run(self) -> None:
        found_due(self)  # Luigi has no such event for a task that requires nothing
        super().run()

    def announce(self) -> None:
        super().announce()
        self.reporter.withdraw()

    def finish(self) -> None:
        if complaint := self._complaint():
            raise LabError(complaint)
        self.reporter.write(self.command_line())

    def close(self, asked: set[str]) -> None:
        for folder in {task.folder for task in self.deps()}:
            for title, message in folder.failures().items() if run.holds(folder) else ():
                self.folder.note_failure(title, message)
        super().close(asked)

    def summarise(self, asked: set[str]) -> None:
        terminal.say(f"Report: {terminal.near(self.folder.path / 'report.html')}")


class AnyData(Judging):
    """It learns its job from an option, and so takes every data set's option."""

    @classmethod
    def get_params(cls) -> list[tuple[str, luigi.Parameter]]:
        for name in {each.option for each in known_datasets().values()} - set(dir(AnyData)):
            setattr(AnyData, name, own_data(name))
        return list(super().get_params())
