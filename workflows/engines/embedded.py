"""The embedded engine: a pool of threads or processes, and files on this machine's disk."""

import time
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import luigi

from labjobs import Job, LineByLine
from labjobs.definition import is_repeated
from labjobs.helpers import searched_column
from labjobs.runtime.plan import Scan
from labjobs.runtime.reports import TaskReport
from labjobs.runtime.schedule import Schedule
from labjobs.runtime.stages import Machine
from labjobs.runtime.task import Workspace
from workflows.config import tuning
from workflows.engines.base import Batch, Engine, Execution, Parts, Progress
from workflows.engines.planning import plan_for
from workflows.engines.pool import Processes, Threads

_WORK_FOR_PROCESSES = 200 << 20  # bytes of input, counted again for each shuffle of a chain
_FOR_A_CHAIN = 32
_QUICKER_SEARCH = 4  # than a scan, in a file that has been checked


class Embedded(Engine):
    name = "local"
    title = "local (embedded)"
    uses_hdfs = False

    def batch(
        self, jobs: Sequence[Job], scratch: Path, progress: Progress
    ) -> AbstractContextManager[Batch]:
        return nullcontext(EmbeddedBatch(scratch, progress))

    def target(self, result_name: str) -> luigi.Target:
        path = self.folder.path / "results" / f"{result_name}.tsv"
        return luigi.LocalTarget(path, format=luigi.format.UTF8)


class EmbeddedBatch(Batch):
    def run(self, jobs: Sequence[Job], scans: Mapping[str, Scan]) -> Generator[Execution]:
        """The largest first, so that its results are joined while the others run."""
        shuffles = max(_shuffles_of(job) for job in jobs)
        size = sum(scan.size for scan in scans.values())
        is_search = all(map(searched_column, jobs)) and all(each.rows for each in scans.values())
        is_large = shuffles * size > _WORK_FOR_PROCESSES * (_QUICKER_SEARCH if is_search else 1)
        with Processes() if is_large else Threads() as pool:
            plans = [plan_for(some, scans, tuning().reducers) for some in _sharing_data(jobs)]
            for number, planned in enumerate(sorted(plans, key=lambda each: -each.plan.size)):
                execution = Execution(planned, time.time())
                execution.outputs[0] = str(self.scratch / str(number))
                self._run(execution, pool)
                execution.finished = time.time()
                yield execution

    def _run(self, execution: Execution, pool: Threads) -> None:
        plan, settings = execution.planned.plan, tuning()
        workspace = Workspace(execution.outputs[0], Path(execution.outputs[0], "_spill"))
        workspace.scratch.mkdir(parents=True)
        schedule = Schedule(plan)

        def run_tasks(
            phase: str, task: Callable[[Any], TaskReport], items: Sequence[Any]
        ) -> list[TaskReport]:
            """The first stage has a bar for each phase, and all later ones share a third."""
            label = plan.label
            if schedule.stages == 1 and items:
                return pool.map(task, items, self.progress.counter(f"{phase} {label}", len(items)))
            reports = pool.map(task, items, lambda count: None)
            if len(plan.steps) > 2 * len(execution.planned.results) and phase == "reduce":
                done = len(plan.steps) - len(schedule.unfinished)
                self.progress.show(f"later steps {label}", done, len(plan.steps))
            return reports

        split_bytes, joins_partitions = settings.split_bytes(), not settings.reducers
        Machine(workspace, run_tasks, pool.size, split_bytes, joins_partitions).run(schedule)
        execution.reports = schedule.reports

    def run_mrjob(self, job: LineByLine, execution: Execution) -> dict[str, Any]:
        from workflows.engines.local_mrjob import run_over

        files = execution.planned.plan.scans[job.dataset().name].files
        return {"rows_out": run_over(job, files, _parts_of(job, execution), self.stop)}

    def rejected(self, execution: Execution, stage: int, dataset: str) -> Path:
        return Path(execution.output_of(stage))

    def keep(self, execution: Execution, jobs: Sequence[Job]) -> list[Parts]:
        folders = (_parts_of(job, execution) for job in jobs)
        return [
            Parts(str(folder), sum(part.stat().st_size for part in folder.glob("part-*")), {})
            for folder in folders
        ]

    def fetch(self, parts: Mapping[str, int]) -> list[Path]:
        return list(map(Path, parts))


def _shuffles_of(job: Job) -> int:
    """Roughly: one for each input, side table and round of each of its steps.

    A chain counts for far more, since an earlier step may multiply its rows.
    """
    rounds = sum(getattr(step, "rounds", 0) for step in job.all_steps() if is_repeated(step))
    inputs = sum(len(step.all_sources()) for step in job.all_steps())
    return rounds + inputs + _FOR_A_CHAIN * (len(job.all_steps()) > 1)


def _parts_of(job: Job, execution: Execution) -> Path:
    return Path(execution.outputs[0], job.result_name())


def _sharing_data(jobs: Sequence[Job]) -> list[list[Job]]:
    """Groups of jobs, no two of which read the same data set."""
    groups: list[tuple[set[str], list[Job]]] = []
    for job in jobs:
        names = {dataset.name for dataset in job.all_datasets()}
        kin = [group for group in groups if group[0] & names]
        groups = [group for group in groups if group not in kin]
        members = [each for _, some in kin for each in some]
        groups.append((names.union(*(read for read, _ in kin)), [*members, job]))
    return [members for _, members in groups]
