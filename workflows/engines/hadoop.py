"""The Hadoop engine: a plan goes through mrjob and Hadoop streaming to YARN."""

import dataclasses
import posixpath
import tempfile
import time
import uuid
from collections.abc import Generator, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import luigi

from labjobs import Job, LineByLine
from labjobs.runtime.plan import Scan
from workflows import cluster
from workflows.engines.base import Batch, Engine, Execution, Parts, Progress
from workflows.engines.hadoop_stages import Stages, describe
from workflows.engines.node_python import node_python
from workflows.engines.planning import plan_for
from workflows.engines.sizing import Capacity
from workflows.engines.submit import Application, tag_of
from workflows.errors import LabError
from workflows.storage.hdfs import SUCCESS


class Hadoop(Engine):
    name = title = "hadoop"
    uses_hdfs = True

    @property
    def home(self) -> str:
        return cluster.connect().home_of(self.folder.path)

    @contextmanager
    def batch(self, jobs: Sequence[Job], scratch: Path, progress: Progress) -> Iterator[Batch]:
        """Refuses a cluster that cannot work, and clears away superseded and unfinished work."""
        batch = HadoopBatch(self.home, scratch, progress)
        if jobs:
            batch.prepare(jobs)
        try:
            with batch.for_mrjob:
                yield batch
        finally:
            with suppress(LabError):  # the next run deletes it
                batch.hdfs.delete([f"{batch.home}/tmp"])

    def target(self, result_name: str) -> luigi.Target:
        from workflows.storage.target import PartsTarget

        return PartsTarget(f"{self.home}/output/{result_name}", lambda: cluster.connect().hdfs)

    def remark(self) -> str:
        with suppress(LabError):  # the first task to need the cluster reports it
            return cluster.connect().remark
        return ""

    def withdraw(self, result_names: Sequence[str]) -> None:
        with suppress(LabError):
            marks = [f"{self.home}/output/{name}/{SUCCESS}" for name in result_names]
            cluster.connect().hdfs.delete(marks)


class HadoopBatch(Batch):
    def __init__(self, home: str, scratch: Path, progress: Progress) -> None:
        super().__init__(scratch, progress)
        self.home = home
        self.cluster = cluster.connect()
        self.hdfs = self.cluster.hdfs
        # Not in the output folder, whose path may hold a #, at which mrjob would cut it.
        self.for_mrjob = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._parts_of_mrjob: dict[Job, str] = {}

    def prepare(self, jobs: Sequence[Job]) -> None:
        self.hdfs.check_writable()
        self.capacity = Capacity.of(self.cluster.yarn)
        self.python = node_python(self.home)
        self.cluster.yarn.kill_tagged(tag_of(self.home))
        self.hdfs.delete([f"{self.home}/output/{job.result_name()}" for job in jobs])

    def run(self, jobs: Sequence[Job], scans: Mapping[str, Scan]) -> Generator[Execution]:
        """A JVM costs more than a scan, so all jobs go together, but for those with splits of
        their own. All executions run at once.
        """
        shared = [job for job in jobs if not job.min_split_bytes]
        groups = [shared] * bool(shared) + [[job] for job in jobs if job.min_split_bytes]
        with ThreadPoolExecutor(len(groups)) as pool:
            try:
                running = [pool.submit(self._submit, group, scans) for group in groups]
                for ended in as_completed(running):
                    yield ended.result()
            except BaseException:
                self.stop.set()
                raise

    def _submit(self, jobs: list[Job], scans: Mapping[str, Scan]) -> Execution:
        # Hadoop's counters are to show every row, so none is skipped.
        scans = {name: dataclasses.replace(scan, rows=None) for name, scan in scans.items()}
        execution = Execution(plan_for(jobs, scans), time.time())
        plan = execution.planned.plan
        plan.partitions = max(plan.partitions, self.capacity.least_partitions(plan.size))
        label = type(jobs[0]).__name__ if len(jobs) == 1 else plan.label
        application = self._application(label)
        stages = Stages(execution, application, self.capacity, self.python, self._new_folder)
        try:
            stages.run(jobs[0].min_split_bytes)
        except LabError as error:
            execution.error = str(error)
        execution.finished = time.time()
        return execution

    def run_mrjob(self, job: LineByLine, execution: Execution) -> dict[str, Any]:
        from workflows.engines.hadoop_mrjob import run_over

        application = self._application(type(job).__name__)
        files = execution.planned.plan.scans[job.dataset().name].files
        lines = f"{execution.output_of(0)}/{job.result_name()}"
        self._parts_of_mrjob[job], rows, counters = run_over(
            job, files, lines, application, self.capacity, self.python, self._new_folder
        )
        applications = execution.facts["applications"] + describe(application, counters)
        retried = execution.facts["retried"] + application.retried
        hadoop = execution.facts | {"applications": applications, "retried": retried}
        return {"rows_out": rows, "hadoop": hadoop}

    def rejected(self, execution: Execution, stage: int, dataset: str) -> Path:
        folder = f"{execution.output_of(stage)}/_rejected/{dataset}"
        self.hdfs.download([folder], self.scratch / "_rejected", lambda size: None)
        return self.scratch

    def keep(self, execution: Execution, jobs: Sequence[Job]) -> list[Parts]:
        """Each job's folder appears whole or not at all."""
        made = [self._parts_of_mrjob.get(job) or self._joined(execution, job) for job in jobs]
        self.hdfs.make_folders(made)
        self.hdfs.touch([f"{folder}/{SUCCESS}" for folder in made])
        self.hdfs.move(made, f"{self.home}/output")
        kept = []
        for path in (f"{self.home}/output/{job.result_name()}" for job in jobs):
            in_hdfs = {path: self.hdfs.identity(path)}
            size = sum(file.size for file in self.hdfs.files(path))
            kept.append(Parts(path, size, in_hdfs, self.cluster.hdfs_url + path))
        return kept

    def fetch(self, parts: Mapping[str, int]) -> list[Path]:
        names = list(map(posixpath.basename, parts))
        if parts:
            phase = f"download {'results' if names[1:] else names[0]}"
            advance = self.progress.counter(phase, sum(parts.values()))
            self.hdfs.download(list(parts), self.scratch, advance)
        return [self.scratch / name for name in names]

    def _joined(self, execution: Execution, job: Job) -> str:
        """One folder with all of a job's parts. A sort's may come from two applications."""
        planned = execution.planned
        own = {number for number, of_step in planned.jobs.items() if of_step == job}
        stages = [
            report.stage
            for report in execution.reports
            for number, step in report.steps.items()
            if number in own and (step.written or number == planned.results[job])
        ]
        first, *others = dict.fromkeys(
            f"{execution.output_of(stage)}/{job.result_name()}" for stage in sorted(stages)
        )
        if later := [file.path for folder in others for file in self.hdfs.files(folder)]:
            self.hdfs.move(later, first)
        return first

    def _new_folder(self) -> tuple[str, Path]:
        """For one application, in HDFS and here."""
        name = uuid.uuid4().hex[:8]
        (here := Path(self.for_mrjob.name, name)).mkdir()
        return f"{self.home}/tmp/{name}", here

    def _application(self, label: str) -> Application:
        return Application(self.cluster, self.home, label, self.progress, self.stop)
