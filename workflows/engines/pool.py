"""Where the embedded engine's tasks run."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import Any, Self

import cloudpickle
import polars as pl

from labjobs.runtime.worker import ANSWER
from labjobs.threads import in_threads
from workflows.config import tuning
from workflows.engines.base import REUSE_MEMORY
from workflows.errors import LabError

Worker = subprocess.Popen[bytes]

_SERVE = """
import gc, signal
signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent
gc.disable()  # it would only delay the imports
from labjobs.runtime.worker import serve
serve()
"""
_ENVIRONMENT = {
    "POLARS_MAX_THREADS": "1",
    **REUSE_MEMORY,  # and the same for Polars' own allocator:
    "_RJEM_MALLOC_CONF": "narenas:1,dirty_decay_ms:1000,muzzy_decay_ms:0,oversize_threshold:0",
}


class Threads:
    """Start at once, and so suit a small input. Polars works outside the GIL."""

    spare = 1  # works while another waits for the GIL

    def __init__(self) -> None:
        self.size: int = tuning().threads or pl.thread_pool_size() + self.spare

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        pass

    def map[Item, Result](
        self, task: Callable[[Item], Result], items: Sequence[Item], advance: Callable[[int], None]
    ) -> list[Result]:
        def run(item: Item) -> Result:
            result = self._call(task, item)
            advance(1)
            return result

        return in_threads(run, items, self.size)

    def _call[Item, Result](self, task: Callable[[Item], Result], item: Item) -> Result:
        return task(item)


class Processes(Threads):
    """Take a tenth of a second to start, and then less CPU than threads, which pass work around.

    They are started afresh, since Polars hangs after a fork. Each has pipes of its own, so a death
    costs only its own task. A general pool would spend as long again on its helper processes.
    """

    spare = 0

    def __enter__(self) -> Self:
        self._is_closed = False
        self._started: list[Worker] = []
        self._idle: SimpleQueue[tuple[int, Worker]] = SimpleQueue()
        for place in range(self.size):
            self._idle.put((place, self._new_worker(place)))
        return self

    def __exit__(self, *error: object) -> None:
        self._is_closed = True
        for worker in self._started:
            worker.kill()
        for worker in self._started:
            with suppress(OSError), worker:  # closes its pipes, and waits
                pass

    def _new_worker(self, place: int) -> Worker:
        worker = subprocess.Popen(
            [sys.executable, "-P", "-c", _SERVE, *sys.argv],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **_ENVIRONMENT, "PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        )
        self._started.append(worker)
        if sys.platform == "linux" and len(cores := sorted(os.sched_getaffinity(0))) == self.size:
            with suppress(OSError):  # Polars hands each query to a thread, which is then nearby
                os.sched_setaffinity(worker.pid, [cores[place]])
        return worker

    def _call[Item, Result](self, task: Callable[[Item], Result], item: Item) -> Result:
        call = cloudpickle.dumps(partial(task, item))  # which can send a job defined in a script
        place, worker = self._idle.get()
        try:
            for _ in range(2):
                try:
                    answer: Result | Exception = _ask(worker, call)
                except OSError, EOFError, pickle.UnpicklingError:  # Windows: not always EPIPE
                    if self._is_closed:
                        raise
                    worker.kill()
                    status, worker = worker.wait(), self._new_worker(place)
                    continue
                if isinstance(answer, Exception):
                    raise answer
                return answer
            raise LabError(
                f"A worker process ended twice, with status {status}: it was killed for want of "
                "memory, or a job's own code ends its process"
            )
        finally:
            self._idle.put((place, worker))


def _ask(worker: Worker, call: bytes) -> Any:
    assert worker.stdin and worker.stdout
    pickle.dump(call, worker.stdin)
    worker.stdin.flush()
    while (line := worker.stdout.readline()) and not line.endswith(ANSWER):
        pass
    return pickle.load(worker.stdout)
