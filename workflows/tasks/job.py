"""A job as a Luigi task, named as the job is."""

import typing
from collections.abc import Sequence
from typing import Any, ClassVar

import luigi

from labjobs.datasets.base import DataSet
from labjobs.definition import check_definition
from labjobs.job import Job
from workflows.engines.base import Progress
from workflows.errors import LabError
from workflows.memo import remembered
from workflows.results.result import Result
from workflows.results.withdrawing import withdraw
from workflows.runs import catalogue
from workflows.runs.catalogue import Request
from workflows.runs.options import READERS, Option, own_data
from workflows.tasks.command import Command
from workflows.tasks.mapreduce import MapReduce


class JobTask(Command):
    """Stands for `results/<job>.tsv`. On Hadoop its output is the job's folder in HDFS."""

    job_class: ClassVar[type[Job]]
    data_options: ClassVar[list[str]]  # for the files of data sets of the user's own

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        """A bad parameter ends the run before it starts."""
        super().__init__(*args, **kwargs)
        if not hasattr(self, "job_class"):
            return
        values = {name: getattr(self, name) for name in self.job_class.parameter_types()}
        try:
            job = self.job_class(**values)
            check_definition(job)
        except (ValueError, TypeError) as error:
            raise LabError(f"{self.title}: {error}") from None
        self.request = Request(
            job, tuple(getattr(self, each.option) for each in job.all_datasets())
        )

    @property
    def result(self) -> Result:
        return self.requires().results()[0]

    @property
    def record_name(self) -> str:
        return self.result.record_name

    def job_tasks(self) -> list[JobTask]:
        return [self]

    @remembered
    def requires(self) -> MapReduce:
        engine = self.chosen_engine.name
        computing: MapReduce = self.clone(MapReduce, engine=engine, jobs=[self.request])
        return computing

    def output(self) -> luigi.Target:
        return self.chosen_engine.target(self.job_class.result_name())

    def claims(self) -> dict[str, object]:
        return self.requires().claims()

    def ingredients(self) -> dict[str, str]:
        return self.result.ingredients()

    def why_due(self) -> str:
        return "it failed" if self.requires().failure_of(self.result) else self.result.why_due()

    def announce(self) -> None:
        super().announce()
        self.reporter.withdraw()
        withdraw(self.result)

    def make(self, progress: Progress) -> None:
        """Its MapReduce has published the result, or noted why not."""
        failure = self.requires().failure_of(self.result)
        raise LabError(failure or f"{self.title} is not current ({self.why_due()}): run again")


_TASKS: dict[type[Job], type[JobTask]] = {}


def task_for(job: type[Job]) -> type[JobTask]:
    """Give a job its Luigi task, which has the job's name and takes its parameters as options."""
    if job not in _TASKS:
        options = _parameter_options(job)
        check_definition(job())
        refuse_namesakes(datasets := job().all_datasets())
        data = {each.option: own_data(each.option) for each in datasets}
        data = {name: option for name, option in data.items() if name not in Command.DATA}
        for name in (*options, *data):
            if hasattr(JobTask, name) or name == "request" or (name in options and name in data):
                raise TypeError(f"{job.__name__} cannot use the name {name!r}: its task needs it")
        if earlier := _TASKS.get(catalogue.JOBS.get(job.__name__, job)):
            earlier._visible_in_registry = False  # defined again, as in a notebook
        catalogue.add(job)
        about = {"__doc__": job.__doc__, "__module__": job.__module__, "job_class": job}
        attributes = options | data | about | {"data_options": list(data)}
        _TASKS[job] = type(job.__name__, (JobTask,), attributes)
    return _TASKS[job]


def job_task(parent: Command, request: Request) -> JobTask:
    """The job's task, with the options that it shares with `parent`."""
    data = {dataset.option: location for dataset, location in request.data().items()}
    task: JobTask = parent.clone(task_for(type(request.job)), **request.job.parameters(), **data)
    return task


def refuse_namesakes(datasets: Sequence[DataSet]) -> None:
    known: dict[str, DataSet] = {}
    for dataset in datasets:
        if known.setdefault(dataset.option, dataset) != dataset:
            raise TypeError(f"two different data sets are named {dataset.name}")


def _parameter_options(job: type[Job]) -> dict[str, Any]:
    options = {}
    for name, hint in job.parameter_types().items():
        kind, about = (typing.get_args(hint) or (hint, name))[:2]
        if kind not in READERS or not hasattr(job, name):
            raise TypeError(
                f"{job.__name__}.{name} must be a str, int, float or bool with a default"
            )
        options[name] = Option(name, getattr(job, name), READERS[kind], str(about))
    return options
