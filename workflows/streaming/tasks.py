"""Run steps in turn: the map tasks of each side by side, and then its reduce tasks."""

import os
import re
import shutil
import tempfile
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import polars as pl
from mrjob.compat import translate_jobconf_for_all_versions

from labjobs.threads import in_threads
from workflows.errors import LabError
from workflows.streaming.keys import Order, Partitioner
from workflows.streaming.pairs import Side, lines_of, pairs_of
from workflows.streaming.processes import Counts, Processes
from workflows.streaming.shuffle import Run, merge, write_run
from workflows.streaming.splits import Input, Split, cut
from workflows.streaming.step import Step

SPILL_BYTES = 24 << 20  # of pairs that a map task holds before it sorts them
FRAMEWORK = "Map-Reduce Framework"
_CAT = (["cat"], ["/bin/cat"])  # Windows has neither

Counters = dict[str, dict[str, int]]  # by group and name, as Hadoop names them


def run_steps(
    steps: Sequence[Step],
    inputs: Sequence[Input],
    output: Path,
    *,
    files: Mapping[str, Path] = {},
    environment: Mapping[str, str] = {},
    stop: threading.Event | None = None,
    tasks_at_once: int = 0,
) -> list[Counters]:
    """Write the last step's parts into the new folder `output`, and return each step's counters.

    Each task runs in a folder of its own, with a copy of each of the `files` (or folders) under
    its name. Raises LabError if a step cannot be honoured, a task fails, or `stop` is set.
    """
    with (
        tempfile.TemporaryDirectory(
            prefix="_", dir=output.parent, ignore_cleanup_errors=True
        ) as at,
        Processes(stop or threading.Event()) as processes,
    ):
        scratch = Path(at).absolute()
        cores = tasks_at_once or pl.thread_pool_size()
        machine = _Machine(processes, scratch, files, environment, cores)
        jobs = [_Job(step, number, len(steps), machine) for number, step in enumerate(steps, 1)]
        counters = []
        for job in jobs:
            counters.append(job.run(inputs))
            inputs = [Input(part, part.name) for part in sorted(job.output.iterdir())]
        jobs[-1].output.rename(output)
    return counters


def records_out(counters: Counters) -> int:
    """How many lines a step wrote, by its counters from here or from Hadoop."""
    records = counters.get(FRAMEWORK, {})
    return records.get("Reduce output records", records.get("Map output records", 0))


@dataclass
class _Machine:
    processes: Processes
    scratch: Path
    files: Mapping[str, Path]
    environment: Mapping[str, str]
    cores: int

    def run_all[Item, Result](
        self, task: Callable[[Item], Result], items: Iterable[Item]
    ) -> list[Result]:
        """The first failure ends the other tasks, and is the one that is raised."""
        failures: list[Exception] = []

        def run(item: Item) -> Result:
            try:
                return task(item)
            except Exception as error:
                failures.append(error)
                self.processes.kill()
                raise failures[0] from None

        return in_threads(run, items, self.cores)


@dataclass
class _Task:
    number: int
    folder: Path
    environment: dict[str, str]


class _Job:
    """One step, while it runs."""

    def __init__(self, step: Step, number: int, steps: int, machine: _Machine) -> None:
        step.check()
        self.step, self.number, self.machine = step, number, machine
        self.order, self.partitioner = Order(step), Partitioner(step)
        self.of_step = f" of step {number}" if steps > 1 else ""
        self.output = machine.scratch / f"step-{number}"
        self.counts: list[Counts] = []  # one for each thread that counts

    def run(self, inputs: Sequence[Input]) -> Counters:
        step, machine = self.step, self.machine
        self.output.mkdir()
        least_bytes = step.number("mapreduce.input.fileinputformat.split.minsize")
        maps = step.number("mapreduce.job.maps")
        if step.maps_whole_files:
            splits = [Split(file, 0, file.path.stat().st_size) for file in inputs]
        else:
            splits = cut(inputs, maps, least_bytes, machine.cores)
        runs: list[list[Run]] = [[] for _ in range(step.reducers)]
        for spilled in machine.run_all(lambda each: self._map(*each), enumerate(splits)):
            for partition, run in spilled:
                runs[partition].append(run)
        machine.run_all(lambda each: self._reduce(*each), enumerate(runs))
        counters: Counters = {}
        for counts in self.counts:
            for (group, name), count in counts.items():
                counters.setdefault(group, {}).setdefault(name, 0)
                counters[group][name] += count
        return counters

    def _map(self, number: int, split: Split) -> list[tuple[int, Run]]:
        about = {
            "mapreduce.map.input.file": split.file.name,
            "mapreduce.map.input.start": split.start,
            "mapreduce.map.input.length": split.end - split.start,
        }
        with self._task("map", number, about) as task:
            command, blocks = self.step.mapper, split.blocks()
            if self.step.maps_whole_files:
                copy = Path(tempfile.mkdtemp(dir=task.folder), Path(split.file.name).name)
                shutil.copyfile(split.file.path, copy)
                command, blocks = [*(command or []), str(copy), split.file.name], iter([])
            printed = self._pipe(task, "Map", command, blocks)
            if not self.step.reducers:
                self._write_part(task, printed, "map")
                return []
            return [run for pairs in self._spills(printed) for run in self._spill(task, pairs)]

    def _spills(self, blocks: Iterable[bytes]) -> Iterator[pl.DataFrame]:
        held, size = [], 0
        for block in blocks:
            pairs = pairs_of(block, self.step, "map")
            held.append(pairs.with_columns(partition=self.partitioner.numbers(pairs)))
            size += len(block) + 32 * pairs.height
            if size >= SPILL_BYTES:
                yield pl.concat(held, rechunk=True)
                held, size = [], 0
        if held:
            yield pl.concat(held, rechunk=True)

    def _spill(self, task: _Task, spill: pl.DataFrame) -> Iterator[tuple[int, Run]]:
        shares = spill.partition_by("partition", as_dict=True, include_key=False)
        for (partition,), share in shares.items():
            pairs = self._sorted(share)
            if self.step.combiner:  # whose lines Hadoop cuts as it does a reducer's
                printed = self._pipe(
                    task, "Combine", self.step.combiner, self._reducers_input([pairs])
                )
                if not (combined := [pairs_of(block, self.step, "reduce") for block in printed]):
                    continue
                pairs = self._sorted(pl.concat(combined))
            yield partition, write_run([pairs], self.machine.scratch)

    def _sorted(self, pairs: pl.DataFrame) -> pl.DataFrame:
        return self.order.sort(pairs.with_columns(**self.order.columns))

    def _reduce(self, number: int, runs: list[Run]) -> None:
        with self._task("reduce", number, {}) as task:
            printed = self._counted([], "Reduce output records")
            if runs:  # Hadoop throws away what a reducer with no input prints
                blocks = self._reducers_input(merge(runs, self.order, self.machine.scratch))
                printed = self._pipe(task, "Reduce", self.step.reducer, blocks)
            self._write_part(task, printed, "reduce")

    def _reducers_input(self, frames: Iterable[pl.DataFrame]) -> Iterator[bytes]:
        """Sorted pairs as a reducer reads them."""
        separator = self.step.separator("stream.reduce.input.field.separator")
        return (lines_of(pairs, separator) for pairs in frames)

    def _write_part(self, task: _Task, blocks: Iterable[bytes], side: Side) -> None:
        is_as_printed = self.step.configuration.get(f"stream.{side}.output") == "keyonlytext"
        separator = self.step.separator("mapreduce.output.textoutputformat.separator")
        with (self.output / f"part-{task.number:05}").open("wb") as part:
            for block in blocks:
                part.write(
                    block
                    if is_as_printed
                    else lines_of(pairs_of(block, self.step, side), separator)
                )

    def _pipe(
        self,
        task: _Task,
        phase: Literal["Map", "Combine", "Reduce"],
        command: Sequence[str] | None,
        blocks: Iterable[bytes],
    ) -> Iterator[bytes]:
        blocks = self._counted(blocks, f"{phase} input records")
        if command and list(command) not in _CAT:
            role = {"Map": "The mapper", "Combine": "The combiner", "Reduce": "The reducer"}[phase]
            blocks = self.machine.processes.pipe(
                role + self.of_step, command, blocks, task.folder, task.environment, self._counts()
            )
        return self._counted(blocks, f"{phase} output records")

    def _counted(self, blocks: Iterable[bytes], name: str) -> Iterator[bytes]:
        counts = self._counts()
        counts[FRAMEWORK, name] = 0
        for block in blocks:
            self.machine.processes.check()
            counts[FRAMEWORK, name] += block.count(b"\n")
            yield block

    def _counts(self) -> Counts:
        self.counts.append(counts := Counter[tuple[str, str]]())
        return counts

    @contextmanager
    def _task(self, side: Side, number: int, about: Mapping[str, object]) -> Iterator[_Task]:
        job = f"embedded_{self.number:04}"
        name = f"{job}_{side[0]}_{number:06}"
        settings = {
            **self.step.configuration,
            **about,
            "mapreduce.job.id": f"job_{job}",
            "mapreduce.task.id": f"task_{name}",
            "mapreduce.task.attempt.id": f"attempt_{name}_0",
            "mapreduce.task.ismap": str(side == "map").lower(),
            "mapreduce.task.partition": number,
        }
        folder = self.machine.scratch / name
        folder.mkdir()
        _copy_files(self.machine.files, folder)
        environment = {**inherited_environment(), **_as_variables(settings)}
        yield _Task(number, folder, {**environment, **self.machine.environment})
        shutil.rmtree(folder, ignore_errors=True)


def inherited_environment() -> dict[str, str]:
    """As on a node, Python reads and prints UTF-8, whatever this machine's code page is."""
    return {**os.environ, "PYTHONUTF8": "1", "PYTHONIOENCODING": "", "PYTHONUNBUFFERED": ""}


def _as_variables(settings: Mapping[str, object]) -> dict[str, str]:
    """Hadoop exports each setting under its old name too: `map_input_file` still works."""
    return {
        re.sub("[^A-Za-z0-9]", "_", each): str(value)
        for name, value in settings.items()
        for each in translate_jobconf_for_all_versions(name)
    }


def _copy_files(files: Mapping[str, Path], folder: Path) -> None:
    for name, source in files.items():
        copy = folder / name
        if not source.exists():
            raise LabError(f"The job needs the file {source}, which does not exist")
        if folder not in Path(os.path.normpath(copy)).parents:
            raise LabError(f"{name} cannot name a file in a task's folder")
        copy.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            shutil.copytree(source, copy)
        else:
            shutil.copyfile(source, copy)
            copy.chmod(0o700)  # as YARN does, so that a script needs no run bit of its own
