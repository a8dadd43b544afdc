"""The Hadoop engine: scans go through mrjob and Hadoop streaming to YARN."""

import json
import posixpath
import threading
import time
import uuid
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from labjobs.job import Job
from labjobs.runtime.plan import Plan, TaskReport
from workflows.cluster.model import Cluster
from workflows.engines.base import Progress, Scan, Submission
from workflows.engines.shipping import name_on_nodes, pack_code
from workflows.engines.sizing import Capacity, Layout, lay_out
from workflows.engines.submit import CODE, Application, NodePython, job_settings, run_mrjob, tag_of
from workflows.errors import LabError
from workflows.storage.target import SUCCESS

_ADAPTER = "labjobs.runtime.streaming"


class HadoopEngine:
    def __init__(
        self, cluster: Cluster, home: str, python: NodePython, scratch: Path, progress: Progress
    ) -> None:
        self.cluster = cluster
        self.hdfs = cluster.hdfs
        self.home = home
        self.python = python
        self.scratch = scratch
        self.progress = progress
        self.stop = threading.Event()

    @contextmanager
    def working_on(self, jobs: Sequence[Job]) -> Iterator[None]:
        """Refuse a cluster that cannot work, and clear away superseded and unfinished work."""
        self.hdfs.check_writable()
        self.capacity = Capacity.of(self.cluster.yarn)
        self.cluster.yarn.kill_tagged(tag_of(self.home))
        self.hdfs.delete([f"{self.home}/output/{job.result_name()}" for job in jobs])
        try:
            yield
        finally:
            with suppress(LabError):  # the next run deletes it
                self.hdfs.delete([f"{self.home}/tmp"])

    def new_folder(self) -> tuple[str, Path]:
        """For one submission, in HDFS and here."""
        name = uuid.uuid4().hex[:8]
        (self.scratch / name).mkdir()
        return f"{self.home}/tmp/{name}", self.scratch / name

    def run(self, scans: Sequence[Scan]) -> Generator[Submission, None, None]:
        """All submissions run at once, and are given back as they end."""
        groups = _submissions(scans)
        with ThreadPoolExecutor(len(groups)) as pool:
            try:
                running = [pool.submit(self._submit, group) for group in groups]
                for ended in as_completed(running):
                    yield ended.result()
            finally:
                self.stop.set()

    def keep(self, submission: Submission, jobs: Sequence[Job]) -> list[str]:
        """Publish each job's parts, whole or not at all, and return the folders."""
        made = [self._parts_folder(submission, job) for job in jobs]
        self.hdfs.make_folders(made)
        self.hdfs.touch([f"{folder}/{SUCCESS}" for folder in made])
        self.hdfs.move(made, f"{self.home}/output")
        return [f"{self.home}/output/{job.result_name()}" for job in jobs]

    def fetch_rejected(self, submission: Submission, dataset: str, into: Path) -> None:
        folder = f"{_step_output(submission, 0)}/_rejected/{dataset}"
        self.hdfs.download([folder], into / "_rejected", lambda size: None)

    def _parts_folder(self, submission: Submission, job: Job) -> str:
        return f"{_step_output(submission, job.depth())}/{job.result_name()}"

    def _submit(self, scans: list[Scan]) -> Submission:
        jobs = [job for scan in scans for job in scan.jobs]
        layout = lay_out(scans, self.capacity, jobs[0].min_split_bytes)
        label = type(jobs[0]).__name__ if len(jobs) == 1 else "+".join(s.dataset for s in scans)
        application = Application(self.cluster, self.home, label, self.progress, self.stop)
        submission = Submission(scans, Plan(jobs, layout.partitions), "", started=time.time())
        for _ in range(2 if layout.is_uber else 1):  # an uber job's tasks have one attempt each
            try:
                self._attempt(submission, layout, application)
                submission.error = ""
                break
            except LabError as error:
                submission.error = str(error)
                if not any("with state FAILED" in line for line in application.lines):
                    break
        submission.finished = time.time()
        return submission

    def _attempt(self, submission: Submission, layout: Layout, application: Application) -> None:
        from labjobs.runtime.streaming import REPORT, PlanJob

        folder, here = self.new_folder()
        submission.output = folder
        plan = submission.plan
        files = {CODE: here / CODE}
        pack_code([_ADAPTER, *(type(job).__module__ for job in plan.jobs)], files[CODE])
        for number, ticket in enumerate(layout.tickets):
            files[f"tickets/{number:05}"] = here / f"ticket-{number}"
            files[f"tickets/{number:05}"].write_text(json.dumps(ticket) + "\n")
        inputs = [file.path for file in layout.fed] + [f"{folder}/files/tickets"] * bool(
            layout.tickets
        )
        (here / "plan.json").write_text(json.dumps(orders(plan, layout)))

        def make_job(arguments: list[str]) -> PlanJob:
            job = PlanJob([*arguments, f"--plan={here / 'plan.json'}"])
            job.plan = plan
            return job

        settings = job_settings(self.cluster, self.capacity, layout.is_uber, bool(layout.fed))
        settings |= _layout_settings(plan, layout)
        counters = run_mrjob(
            make_job,
            application,
            folder,
            inputs,
            files,
            self.python,
            settings,
            layout.threads,
            here,
        )
        parts = self.hdfs.glob(f"{folder}/output/part-*")
        self.hdfs.download(parts, here / "reports", lambda size: None)
        submission.reports = [
            TaskReport.from_json(line.split(b"\t", 2)[2])
            for part in (here / "reports").iterdir()
            for line in part.read_bytes().splitlines()
            if line.startswith(REPORT)
        ]
        ids = application.ids[-len(counters) :]
        submission.facts = {
            "uber": layout.is_uber,
            "version": self.cluster.yarn.version(),
            "hosts": sorted({report.host for report in submission.reports}),
            "peak_python_bytes": max(report.peak_memory for report in submission.reports),
            "applications": [
                {"id": id_, "url": application.page(id_), "counters": of_step}
                for id_, of_step in zip(ids, counters, strict=False)
            ],
        }


def orders(plan: Plan, layout: Layout) -> dict[str, Any]:
    """The adapter's `--plan` file."""
    names = (f"{name_on_nodes(type(job).__module__)}:{type(job).__qualname__}" for job in plan.jobs)
    return {
        "jobs": [[name, job.parameters()] for name, job in zip(names, plan.jobs, strict=True)],
        "partitions": plan.partitions,
        "threads": layout.threads,
        "fed": {file.path: file for file in layout.fed},
    }


def _submissions(scans: Sequence[Scan]) -> list[list[Scan]]:
    """A JVM costs more than a scan, so all go together, except jobs with splits of their own."""
    shared = [s._replace(jobs=[job for job in s.jobs if not job.min_split_bytes]) for s in scans]
    alone = [[s._replace(jobs=[job])] for s in scans for job in s.jobs if job.min_split_bytes]
    return [group for group in [[scan for scan in shared if scan.jobs], *alone] if group]


def _layout_settings(plan: Plan, layout: Layout) -> dict[str, Any]:
    settings: dict[str, Any] = {
        "mapreduce.input.fileinputformat.split.minsize": layout.split_bytes,
        # With version 2, a task that dies while committing leaves some of its side files behind.
        "mapreduce.fileoutputcommitter.algorithm.version": 1,
    }
    if plan.shuffles():
        settings["mapreduce.job.reduces"] = layout.reducers
    if not plan.jobs[0].min_split_bytes:  # Hadoop aims at this many splits, down to the minimum
        settings["mapreduce.job.maps"] = sum(f.size for f in layout.fed) // layout.split_bytes + 1
    return settings


def _step_output(submission: Submission, step: int) -> str:
    from labjobs.runtime.streaming import SIDE_FILES

    is_last = step + 1 >= submission.plan.shuffles()
    return posixpath.join(submission.output, "output" if is_last else f"{step:04}", SIDE_FILES)
