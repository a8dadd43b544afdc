"""The lab's "local test and cluster test": the same jobs on both engines, compared."""

import filecmp
from typing import Any

import luigi

from workflows.engines.base import Progress
from workflows.errors import LabError
from workflows.fingerprint import digest
from workflows.storage.folder import OutputFolder
from workflows.tasks import lifetime
from workflows.tasks.command import Command
from workflows.tasks.reporting import CollectResults, OfJobs, Report
from workflows.tasks.suites import HOMEWORK, Suite

ENGINES = ("local", "hadoop")


class _OnBothEngines(Command):
    """Its report describes the results from the cluster."""

    @property
    def results_folder(self) -> OutputFolder:
        return self.folder_of("hadoop")

    def folder_of(self, engine: str) -> OutputFolder:
        return OutputFolder(self.folder.path / "verify" / engine)

    def say_engine(self, run: lifetime.Run) -> None:
        """Each of the two runs says its own."""


class CompareEngines(_OnBothEngines, OfJobs):
    """Run the jobs under `verify/<engine>/`, and compare each result byte for byte."""

    record_name = "comparison"

    def requires(self) -> list[Report]:
        return [
            self.clone(Report, engine=name, output_dir=self.folder_of(name).path, max_download="")
            for name in ENGINES
        ]

    def ingredients(self) -> dict[str, str]:
        return {name: digest(self.folder_of(name).record("manifest").files) for name in ENGINES}

    def announce(self) -> None:
        super().announce()
        self.withdraw_report()
        self.folder.remove(self.record_name)

    def make(self, progress: Progress) -> None:
        compared: list[dict[str, Any]] = []
        for task in self.job_tasks():
            folders = {name: self.folder_of(name) for name in ENGINES}
            here, there = (folder.path / task.result_file for folder in folders.values())
            entry = {"name": task.title, "same": filecmp.cmp(here, there, shallow=False)}
            for name, folder in folders.items():
                facts = folder.record(task.record_name).facts
                entry[name] = {key: facts[key] for key in ("rows_out", "bytes", "seconds")}
                entry[name]["result"] = f"verify/{name}/{task.result_file}"  # type: ignore[index]
            compared.append(entry)
        self.folder.publish(self.record_name, self.new_record(facts={"jobs": compared}))


class CollectComparison(_OnBothEngines, CollectResults):
    def requires(self) -> list[luigi.Task]:
        return [self.clone(CompareEngines)]


class ReportComparison(_OnBothEngines, Report):
    def requires(self) -> luigi.Task:
        collecting: CollectComparison = self.clone(CollectComparison)
        return collecting


class VerifyEngines(_OnBothEngines, Suite):
    """The whole lab on both engines, with a report that compares every result."""

    members = HOMEWORK
    last_step = ReportComparison

    def why_due(self) -> str:
        compared = self.folder.record("comparison").facts.get("jobs", [])
        different = [entry["name"] for entry in compared if not entry["same"]]
        return f"The engines' results differ for {', '.join(different)}" if different else ""

    def make(self, progress: Progress) -> None:
        raise LabError(self.why_due())
