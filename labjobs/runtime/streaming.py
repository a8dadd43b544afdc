"""The mrjob adapter: runs a plan's map and reduce tasks under Hadoop streaming.

What crosses the JVM is lines of `<step>-<partition>⇥<order>⇥<packed frame in base64>`, and each
task's report, which is passed along to become the Hadoop job's own output. Results do not cross
it: they are side files in the task's work folder, which Hadoop commits if the task succeeds.
"""

import json
import os
import pkgutil
import socket
import threading
from binascii import a2b_base64, b2a_base64
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import polars as pl
from mrjob.compat import jobconf_from_env
from mrjob.job import MRJob
from mrjob.step import MRStep

from labjobs.runtime import files
from labjobs.runtime.blocks import split_blocks, stream_blocks
from labjobs.runtime.mapping import run_map_task
from labjobs.runtime.partitions import pack, unpack
from labjobs.runtime.plan import Piece, Plan, Split, TaskReport
from labjobs.runtime.reducing import run_reduce_task
from labjobs.runtime.threads import in_threads

REPORT = b"report"
SIDE_FILES = "_files"  # hidden, or the next step would take it for input


class PlanJob(MRJob):  # type: ignore[misc]
    """`--plan` names a JSON file with these keys.

    jobs, partitions: the plan. threads: how many tasks of one ticket run at once.
    fed: path -> split of each file that Hadoop reads and pipes to its mappers. Any other input
    is a ticket: a line that lists tasks, whose splits the mapper reads for itself.
    """

    SORT_VALUES = True

    def configure_args(self) -> None:
        super().configure_args()
        self.add_file_arg("--plan")

    @cached_property
    def orders(self) -> dict[str, Any]:
        return dict(json.loads(Path(self.options.plan).read_bytes()))

    @cached_property
    def plan(self) -> Plan:
        jobs = [pkgutil.resolve_name(name)(**values) for name, values in self.orders["jobs"]]
        return Plan(jobs, self.orders["partitions"])

    def steps(self) -> list[MRStep]:
        """Only declares them: `run_mapper` and `run_reducer` work on blocks, not on pairs."""
        shuffles = self.plan.shuffles()
        first = MRStep(mapper=self.run_mapper, reducer=self.run_reducer if shuffles else None)
        return [first, *(MRStep(reducer=self.run_reducer) for _ in range(1, shuffles))]

    def run_mapper(self, step_num: int = 0) -> None:
        fed = self.orders["fed"].get(files.path_of(jobconf_from_env("mapreduce.map.input.file")))
        if fed:
            start = int(jobconf_from_env("mapreduce.map.input.start"))
            end = start + int(jobconf_from_env("mapreduce.map.input.length"))
            self._map([Split(*fed)._replace(start=start, end=end)], is_fed=True)
            while self.stdin.read(1 << 20):  # after a refusal, spare Hadoop a broken pipe
                pass
        for ticket in self.stdin:
            tasks = [[Split(*split) for split in task] for task in json.loads(ticket)]
            in_threads(self._map, tasks, self.orders["threads"])

    def run_reducer(self, step_num: int = 0) -> None:
        channels = _Streams(self)

        def pieces() -> Iterator[tuple[Piece, pl.DataFrame]]:
            for line in self.stdin:
                key, order, payload = line.split(b"\t", 2)
                if key == REPORT:
                    channels.send(line)
                else:
                    channels.bytes_in += len(payload)
                    step, partition = map(int, key.split(b"-"))
                    yield Piece(step, partition, order.decode()), unpack(a2b_base64(payload))

        name = f"r{step_num}-{int(jobconf_from_env('mapreduce.task.partition')):05}"
        channels.close(run_reduce_task(self.plan, name, pieces(), channels))

    def _map(self, splits: list[Split], is_fed: bool = False) -> None:
        def read(split: Split, limit: int) -> Iterator[bytes]:
            self.set_status(f"reading {split.name}")  # else Hadoop takes a long task for dead
            if is_fed:
                return stream_blocks(self.stdin, limit)
            return split_blocks(files.reader(split.path), split, limit)

        channels = _Streams(self)
        report = run_map_task(self.plan, splits, read, channels)
        channels.close(report)
        rows = {"read": report.used + report.rejected, "used": report.used}
        for name, count in {**rows, "rejected": report.rejected}.items():
            self.increment_counter("Lab rows", f"{splits[0].dataset} rows {name}", count)

    def increment_counter(self, group: str, counter: str, amount: int = 1) -> None:
        with _Streams.lock:
            super().increment_counter(group, counter, amount)

    def set_status(self, msg: str) -> None:
        with _Streams.lock:
            super().set_status(msg)


class _Streams:
    """A task's channels: standard output, and the work folder."""

    lock = threading.Lock()
    scratch = Path()

    def __init__(self, job: PlanJob) -> None:
        self.stdout: IO[bytes] = job.stdout
        self.bytes_in = 0  # from the shuffle

    def send(self, *chunks: bytes) -> None:
        with self.lock:
            self.stdout.writelines(chunks)
            self.stdout.flush()

    def shuffle(self, piece: Piece, pairs: pl.DataFrame) -> None:
        payload = b2a_base64(pack(pairs))
        self.send(f"{piece.step:04}-{piece.partition:05}\t{piece.order}\t".encode(), payload)

    def create(self, path: str) -> IO[bytes]:
        return files.create(f"{jobconf_from_env('mapreduce.task.output.dir')}/{SIDE_FILES}/{path}")

    def close(self, report: TaskReport) -> None:
        report.host = os.environ.get("NM_HOST") or socket.gethostname()
        report.bytes_in = self.bytes_in + sum(split.end - split.start for split in report.splits)
        report.peak_memory = _peak_memory()
        self.send(b"\t".join([REPORT, report.name.encode(), report.to_json()]) + b"\n")


def _peak_memory() -> int:
    status = Path("/proc/self/status")
    lines = status.read_text().splitlines() if status.exists() else []
    return next((int(line.split()[1]) << 10 for line in lines if line.startswith("VmHWM")), 0)


if __name__ == "__main__":
    PlanJob.run()
