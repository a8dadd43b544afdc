"""Run a schedule's stages on one machine: the embedded engine, or one container of a cluster."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any

from labjobs.runtime import frames
from labjobs.runtime.plan import Plan, packed
from labjobs.runtime.reducing import run_reduce_task
from labjobs.runtime.reports import Stored, TaskReport, bytes_of
from labjobs.runtime.scanning import MapInput, Reread, run_map_task
from labjobs.runtime.schedule import Schedule, Stage
from labjobs.runtime.task import Workspace

_SPLIT_BYTES = (4 << 20, 64 << 20)

# Runs a task for each item, and gives their reports. It is told the phase: map or reduce.
RunTasks = Callable[[str, Callable[[Any], TaskReport], Sequence[Any]], list[TaskReport]]


@dataclass
class Machine:
    workspace: Workspace
    run_tasks: RunTasks
    cores: int
    split_bytes: int | None = None  # these two are set only by [tuning]
    joins_partitions: bool = True

    def run(self, schedule: Schedule) -> None:
        while stage := schedule.next_stage():
            self._delete_all_but(schedule.files_in_use())
            self.map(schedule, stage)
            self.reduce(schedule, stage)
        self._delete_all_but(set())

    def map(self, schedule: Schedule, stage: Stage) -> None:
        inputs: list[MapInput] = []
        for scan in map(schedule.plan.scans.__getitem__, stage.scans):
            size = self._task_bytes(scan.size)
            inputs += packed(scan.splits(size), size)
        inputs += rereads(schedule, stage, self._task_bytes)
        task = partial(run_map_task, schedule.plan, stage, self.workspace)
        schedule.take(self.run_tasks("map", task, inputs))

    def reduce(self, schedule: Schedule, stage: Stage) -> None:
        least = frames.GROUP_BYTES // 4 if self.joins_partitions else 0
        shares = [
            share
            for number in stage.reduces
            if not schedule.totals[number].error
            for share in runs_of(_partitions(schedule.pairs_of(number)), least)
        ]
        task = partial(_reduce_task, schedule.plan, stage, self.workspace)
        schedule.take(self.run_tasks("reduce", task, shares))

    def _task_bytes(self, total: int) -> int:
        least, most = _SPLIT_BYTES
        return self.split_bytes or min(max(total // (8 * self.cores), least), most)

    def _delete_all_but(self, in_use: set[str]) -> None:
        for file in self.workspace.scratch.iterdir():
            if str(file) not in in_use and file.is_file():
                file.unlink()


def rereads(schedule: Schedule, stage: Stage, task_bytes: Callable[[int], int]) -> list[Reread]:
    """The map tasks over stored rows. `task_bytes` gives a task's share of so many bytes."""
    found: list[Reread] = []
    for number in stage.rereads:
        rows = schedule.rows_of(number)
        runs = runs_of(([each] for each in rows), task_bytes(bytes_of(rows)))
        found += (Reread(number, place, run) for place, run in enumerate(runs))
    return found


def _partitions(pairs: list[Stored]) -> Iterator[list[Stored]]:
    return (list(some) for _, some in groupby(pairs, lambda each: each.piece.partition))


def runs_of(groups: Iterable[list[Stored]], least_bytes: int) -> Iterator[list[Stored]]:
    """Neighbouring groups go together until they are worth a task."""
    run: list[Stored] = []
    size = 0
    for group in groups:
        run += group
        size += bytes_of(group)
        if size >= least_bytes:
            yield run
            run, size = [], 0
    if run:
        yield run


def _reduce_task(plan: Plan, stage: Stage, workspace: Workspace, pairs: list[Stored]) -> TaskReport:
    name = "r{}-{:05}".format(*pairs[0].piece)
    pieces = ((each.piece, frames.unpack(workspace.read(each))) for each in pairs)
    return run_reduce_task(plan, stage, workspace, name, pieces)
