"""The mrjob adapter: runs one stage of a plan under Hadoop streaming.

Only lines of `<step>-<partition>⇥<input>-<order>⇥<size>⇥<packed frame in base64>` cross the JVM.
Results and each task's report are side files in its work folder, which Hadoop commits if the task
succeeds.
"""

import os
import pickle
import socket
import sys
import tempfile
import threading
from binascii import a2b_base64, b2a_base64
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import IO, Any, ClassVar, NoReturn

from mrjob.compat import jobconf_from_env
from mrjob.job import MRJob
from mrjob.step import MRStep

from labjobs.runtime import files
from labjobs.runtime.blocks import ReadAt, stream_blocks
from labjobs.runtime.frames import Compression, unpack
from labjobs.runtime.orders import REPORTS, SIDE_FILES, Orders
from labjobs.runtime.plan import Split
from labjobs.runtime.reducing import run_reduce_task
from labjobs.runtime.reports import ROWS, Piece, Stored, TaskReport, bytes_of
from labjobs.runtime.scanning import run_map_task
from labjobs.runtime.stages import Machine
from labjobs.runtime.task import STORED, Workspace
from labjobs.threads import in_threads

_REPORT_KEY = b"report"
_SET_FOR_APPLICATION_MASTERS_ONLY = "APPLICATION_WEB_PROXY_BASE"


class PlanJob(MRJob):  # type: ignore[misc]
    SORT_VALUES = True

    def configure_args(self) -> None:
        super().configure_args()
        self.add_file_arg("--orders")

    @cached_property
    def orders(self) -> Orders:
        orders: Orders = pickle.loads(Path(self.options.orders).read_bytes())
        return orders

    def steps(self) -> list[MRStep]:
        """Only declares them: `run_mapper` and `run_reducer` work on blocks, not on pairs."""
        reduces = self.orders.stage.reduces or self.orders.runs_the_rest
        return [MRStep(mapper=self.run_mapper, reducer=self.run_reducer if reduces else None)]

    def run_mapper(self, step_num: int = 0) -> None:
        orders, node, reports = self.orders, _Mapping(self), []
        task = partial(run_map_task, orders.schedule.plan, orders.stage, node)
        if file := orders.piped.get(files.path_of(jobconf_from_env("mapreduce.map.input.file"))):
            _widen(self.stdin)
            start = int(jobconf_from_env("mapreduce.map.input.start"))
            end = start + int(jobconf_from_env("mapreduce.map.input.length"))
            node.piped = self.stdin
            reports += self._run("map", task, [[file._replace(start=start, end=end)]])
            while self.stdin.read(1 << 20):  # after a refusal, spare Hadoop a broken pipe
                pass
        for line in self.stdin:
            inputs, pairs = orders.assignments[int(line)]
            reports += self._run("map", task, inputs)
            for each in pairs:
                node.shuffle(each.piece, node.read(each))
        if orders.runs_the_rest:
            for report in reports:
                node.emit(_REPORT_KEY, report.name, 0, _signed(report).to_json())
        node.hand_in([] if orders.runs_the_rest else reports)

    def run_reducer(self, step_num: int = 0) -> None:
        if self.orders.runs_the_rest:
            return self._run_the_rest()
        node, sizes = _Node(self), []

        def pieces() -> Iterator[Any]:
            for key, order, size, payload in self._lines():
                sizes.append(size)
                yield _piece(key, order, size), unpack(payload)

        name = f"r{int(jobconf_from_env('mapreduce.task.partition')):05}"
        report = run_reduce_task(self.orders.schedule.plan, self.orders.stage, node, name, pieces())
        report.bytes_in = sum(sizes)
        node.hand_in([report])

    def _run_the_rest(self) -> None:
        schedule, node = self.orders.schedule, _Alone(self)
        shuffled = TaskReport("shuffled", self.orders.stage.number)
        path, store = node.create_store(shuffled.name)
        with store:
            for key, order, size, payload in self._lines():
                if key == _REPORT_KEY:
                    schedule.take([TaskReport.from_json(payload)])
                else:
                    piece = _piece(key, order, size)
                    shuffled.stored.append(Stored(piece, path, store.tell(), store.write(payload)))
        shuffled.bytes_in = bytes_of(shuffled.stored)
        schedule.take([shuffled])
        machine = Machine(node, self._run, self.orders.threads)
        machine.reduce(schedule, self.orders.stage)
        machine.run(schedule)
        node.hand_in(schedule.reports)

    def _lines(self) -> Iterator[tuple[bytes, str, int, bytes]]:
        for line in self.stdin:
            key, order, size, payload = line.split(b"\t", 3)
            yield key, order.decode(), int(size), a2b_base64(payload)

    def _run(
        self, phase: str, task: Callable[[Any], TaskReport], items: Sequence[Any]
    ) -> list[TaskReport]:
        def run(item: Any) -> TaskReport:
            with _Node.lock:
                self.set_status(phase)  # else Hadoop takes a long task for dead
            report = task(item)
            if report.splits:
                report.bytes_in = sum(split.end - split.start for split in report.splits)
                self._count_rows(report)
            return report

        return in_threads(run, items, self.orders.threads)

    def _count_rows(self, report: TaskReport) -> None:
        rows = {"read": report.used + report.rejected, "used": report.used}
        with _Node.lock:
            for name, count in {**rows, "rejected": report.rejected}.items():
                self.increment_counter("Lab rows", f"{report.splits[0].dataset} rows {name}", count)


class _Node(Workspace):
    """A reducer's workspace: its work folder in HDFS, where its pieces wait for a later stage."""

    lock = threading.Lock()
    # Hadoop copies each byte several times, and keeps two copies on its disks.
    compression: ClassVar[Compression] = "lz4"

    def __init__(self, job: PlanJob) -> None:
        self.job = job
        self.committed = f"{jobconf_from_env('mapreduce.output.fileoutputformat.outputdir')}"
        # Committing costs a second of sleep, and an uber task has no other attempt to keep apart.
        is_only_attempt = _SET_FOR_APPLICATION_MASTERS_ONLY in os.environ
        folder = (
            self.committed if is_only_attempt else jobconf_from_env("mapreduce.task.output.dir")
        )
        super().__init__(f"{folder}/{SIDE_FILES}", Path(tempfile.mkdtemp(dir=Path.cwd())))
        self.open = lru_cache(64)(lambda thread, path: files.reader(path))

    def create(self, path: str) -> IO[bytes]:
        return files.create(f"{self.output}/{path}")

    def create_store(self, name: str) -> tuple[str, IO[bytes]]:
        path = f"{STORED}/{name}"
        return files.path_of(f"{self.committed}/{SIDE_FILES}/{path}"), self.create(path)

    @contextmanager
    def reader(self, path: str) -> Iterator[ReadAt]:
        if Path(path).parent == self.scratch:
            with super().reader(path) as read_at:
                yield read_at
        else:
            yield self.open(threading.get_ident(), path)

    def hand_in(self, reports: list[TaskReport]) -> None:
        if reports:  # Hadoop may give a mapper no line at all
            task = reports[0].name, jobconf_from_env("mapreduce.task.partition")
            with self.create(f"{REPORTS}/{'-'.join(task)}") as file:
                file.write(b"".join(_signed(report).to_json() + b"\n" for report in reports))
        files.wait_until_closed()


class _Mapping(_Node):
    """A mapper's workspace, which has Hadoop's shuffle too."""

    piped: IO[bytes] | None = None

    def blocks(self, split: Split, longest_line: int) -> Iterator[bytes]:
        if self.piped:
            return stream_blocks(self.piped, longest_line)
        return super().blocks(split, longest_line)

    def shuffle(self, piece: Piece, packed: bytes) -> bool:
        orders = self.job.orders
        is_due = piece.step in orders.stage.reduces and piece.partition != ROWS
        if is_due or orders.runs_the_rest:
            key = f"{piece.step:05}-{piece.partition - ROWS:05}".encode()
            self.emit(key, f"{piece.input:03}-{piece.order}", piece.size, packed)
        is_lent = orders.schedule.plan.is_lent(piece.step, piece.input)
        return orders.runs_the_rest or (is_due and not is_lent)

    def emit(self, key: bytes, order: str, size: int, value: bytes) -> None:
        payload = b2a_base64(value)
        with self.lock:
            self.job.stdout.writelines([key, f"\t{order}\t{size}\t".encode(), payload])
            self.job.stdout.flush()


class _Alone(_Node):
    """The workspace of a reducer that runs the rest of the plan, and so keeps its pieces here."""

    create_store = Workspace.create_store
    compression = Workspace.compression


def _piece(key: bytes, order: str, size: int) -> Piece:
    step, partition = map(int, key.split(b"-"))
    place, _, rest = order.partition("-")
    return Piece(step, partition + ROWS, int(place), rest, size)


def _signed(report: TaskReport) -> TaskReport:
    report.host = report.host or os.environ.get("NM_HOST") or socket.gethostname()
    report.peak_memory = report.peak_memory or _peak_memory()
    return report


def _widen(pipe: IO[bytes]) -> None:
    """So that Hadoop goes on reading lines while a block is mapped."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):  # not a pipe, or over the user's allowance
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 1 << 20)


def _peak_memory() -> int:
    status = Path("/proc/self/status")
    lines = status.read_text().splitlines() if status.exists() else []
    return next((int(line.split()[1]) << 10 for line in lines if line.startswith("VmHWM")), 0)


def _main() -> NoReturn:
    """What a job prints goes to the task's log, since Hadoop would take it for pairs."""
    shuffle = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    PlanJob(sys.argv[1:]).sandbox(sys.stdin.buffer, shuffle, sys.stderr.buffer).execute()
    sys.stderr.flush()
    os._exit(0)  # Python would wait for writers that sleep on files which are closed already


if __name__ == "__main__":
    _main()
