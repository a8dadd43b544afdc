"""Jobs and data sets by name, since Luigi passes a task's parameters around as text.

A notebook may define a name again. The new definition then gets a key of its own, `Name#2`.
"""

import json
from collections.abc import Iterable
from itertools import chain, count
from typing import Any, NamedTuple

import luigi

from labjobs.datasets.base import DataSet
from labjobs.job import Job

JOBS: dict[str, type[Job]] = {}  # the latest of each name
_jobs: dict[str, type[Job]] = {}
_datasets: dict[str, DataSet] = {}


def add(job: type[Job]) -> None:
    for other in JOBS.values():
        is_rival = other.result_name() == job.result_name() and other.__module__ != job.__module__
        if is_rival:
            raise TypeError(f"{other.__module__} already has a job that writes {job.result_name()}")
    JOBS[job.__name__] = job


def key_of(dataset: DataSet) -> str:
    return _key(_datasets, dataset.name, dataset)


def dataset(key: str) -> DataSet:
    return _datasets[key]


def _key[Known: (type[Job], DataSet)](known: dict[str, Known], name: str, value: Known) -> str:
    keys = chain([name], (f"{name}#{number}" for number in count(2)))
    key = next(key for key in keys if known.get(key, value) == value)
    known[key] = value
    return key


class Request(NamedTuple):
    """A job with its parameters, and where each of its data sets is: "" means generated."""

    job: Job
    locations: tuple[str, ...]  # in the order of `job.all_datasets()`

    @property
    def name(self) -> str:
        return type(self.job).__name__

    def data(self) -> dict[DataSet, str]:
        return dict(zip(self.job.all_datasets(), self.locations, strict=True))


class Requests(luigi.Parameter):
    def normalize(self, requests: Iterable[Request]) -> tuple[Request, ...]:
        return tuple(requests)

    def serialize(self, requests: Iterable[Request]) -> str:
        described = [
            [_key(_jobs, each.name, type(each.job)), each.job.parameters(), each.locations]
            for each in requests
        ]
        return json.dumps(described, ensure_ascii=False)

    def parse(self, text: str) -> tuple[Request, ...]:
        return tuple(
            Request(_jobs[key](**values), tuple(where)) for key, values, where in json.loads(text)
        )

    def _warn_on_wrong_param_type(self, param_name: str, param_value: Any) -> None:
        """Luigi expects text."""
