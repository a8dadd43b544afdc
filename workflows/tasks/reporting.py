"""The last two steps of a run: `run.json`, and `report.html` made from it."""

import json
import time
from functools import cached_property
from typing import Any

import luigi

from workflows.engines.base import Progress
from workflows.fingerprint import digest, files_digest
from workflows.report import manifest
from workflows.storage.folder import Record
from workflows.tasks import catalogue, lifetime
from workflows.tasks.command import Command
from workflows.tasks.job import JobTask, task_for


class OfJobs(Command):
    """The jobs are a parameter, since a worker started by spawn cannot see the command line."""

    jobs: Any = luigi.ListParameter()
    command: Any = luigi.Parameter(default="", significant=False)

    @cached_property
    def _job_tasks(self) -> list[JobTask]:
        return [job_task(self, order) for order in self.jobs]

    def job_tasks(self) -> list[JobTask]:
        return self._job_tasks

    def command_line(self) -> str:
        return str(self.command)


class CollectResults(OfJobs):
    """Write `run.json`, which describes every result in the output folder."""

    record_name = "manifest"

    def requires(self) -> list[luigi.Task]:
        return list(self.job_tasks())

    def output(self) -> luigi.LocalTarget:
        return luigi.LocalTarget(self.folder.path / manifest.FILE, format=luigi.format.UTF8)

    def ingredients(self) -> dict[str, str]:
        return _manifest_ingredients(self)

    def make(self, progress: Progress) -> None:
        write_manifest(self, self.command)


class Report(OfJobs):
    """Write `report.html`."""

    record_name = "report"

    def requires(self) -> luigi.Task:
        collecting: CollectResults = self.clone(CollectResults)
        return collecting

    def output(self) -> luigi.LocalTarget:
        return luigi.LocalTarget(self.folder.path / "report.html", format=luigi.format.UTF8)

    def ingredients(self) -> dict[str, str]:
        return _report_ingredients(self)

    def make(self, progress: Progress) -> None:
        write_report(self)


def job_task(parent: Command, order: Any) -> JobTask:
    job = catalogue.JOBS[order["job"]]
    task: JobTask = parent.clone(
        task_for(job), **order["with"], **{job.dataset().name: order["data"]}
    )
    return task


def write_manifest(task: Command, command: str) -> None:
    content = manifest.build(
        task.results_folder, task.folder, lifetime.run_id(), command, task.author
    )
    ingredients = _manifest_ingredients(task) | {"status": content["status"]}
    text = json.dumps(content, ensure_ascii=False, indent=1) + "\n"
    _publish(task, "manifest", ingredients, manifest.FILE, text)


def write_report(task: Command) -> None:
    from workflows.report.page import render

    page = render(manifest.read(task.folder), task.folder.path, task.language)
    _publish(task, "report", _report_ingredients(task), "report.html", page)


def _manifest_ingredients(task: Command) -> dict[str, str]:
    results = [
        (name, each.finished) for name, each in task.results_folder.records("result").items()
    ]
    comparison = (
        task.folder.record("comparison").finished if task.results_folder != task.folder else 0
    )
    return {
        "results": digest(results, comparison),
        "checks": digest([each.finished for each in task.folder.records("check").values()]),
        "author": task.author,
        "status": "complete",
        "code": files_digest("workflows/report/manifest.py"),
    }


def _report_ingredients(task: Command) -> dict[str, str]:
    return {
        "run.json": digest(task.folder.record("manifest").files),
        "language": task.language,
        "code": files_digest("workflows/report/*.*", "workflows/report/templates/*"),
    }


def _publish(task: Command, name: str, ingredients: dict[str, str], file: str, text: str) -> None:
    with task.folder.scratch() as scratch:
        (scratch / file).write_text(text, "utf-8", "backslashreplace", newline="\n")
        record = Record(ingredients, run=lifetime.run_id(), started=time.time())
        task.folder.publish(name, record, {file: scratch / file})
