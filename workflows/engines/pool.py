"""Where the embedded engine's tasks run."""

import multiprocessing
from collections.abc import Callable, Sequence
from concurrent.futures.process import BrokenProcessPool
from queue import SimpleQueue
from typing import Any, Self, TypeVar

import polars as pl

from labjobs.runtime.tether import tether
from labjobs.runtime.threads import in_threads
from workflows.config import tuning
from workflows.errors import LabError

Item = TypeVar("Item")
Result = TypeVar("Result")

_ENVIRONMENT = {
    "POLARS_MAX_THREADS": "1",
    "_RJEM_MALLOC_CONF": "narenas:1,dirty_decay_ms:100,muzzy_decay_ms:0",  # Polars' allocator
    "MALLOC_MMAP_THRESHOLD_": str(16 << 20),  # these two keep a block's memory for the next
    "MALLOC_TOP_PAD_": str(16 << 20),
}


class Threads:
    """Start at once, and so suit a small input. Polars works outside the GIL."""

    def __init__(self) -> None:
        self.size: int = tuning().threads or pl.thread_pool_size()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        pass

    def map(
        self, task: Callable[[Item], Result], items: Sequence[Item], advance: Callable[[int], None]
    ) -> list[Result]:
        def run(item: Item) -> Result:
            result = self._call(task, item)
            advance(1)
            return result

        return in_threads(run, items, self.size)

    def _call(self, task: Callable[[Item], Result], item: Item) -> Result:
        return task(item)


class Processes(Threads):
    """Take a fifth of a second to start, and then a third less CPU: nothing changes threads."""

    def __enter__(self) -> Self:
        self._lifeline, self._held_end = multiprocessing.Pipe(duplex=False)
        self._idle: SimpleQueue[Any] = SimpleQueue()
        for _ in range(self.size):
            self._idle.put(self._new_worker())
        return self

    def __exit__(self, *error: object) -> None:
        self._held_end.close()

    def _new_worker(self) -> Any:
        """An executor each, so that a death costs only its own task. loky spawns, never forks."""
        from loky import ProcessPoolExecutor

        return ProcessPoolExecutor(
            1, initializer=tether, initargs=(self._lifeline,), env=_ENVIRONMENT
        )

    def _call(self, task: Callable[[Item], Result], item: Item) -> Result:
        worker = self._idle.get()
        try:
            for _ in range(2):
                try:
                    result: Result = worker.submit(task, item).result()
                    return result
                except BrokenProcessPool:
                    if self._held_end.closed:
                        raise
                    worker = self._new_worker()
            raise LabError("A worker process was killed twice, perhaps for want of memory")
        finally:
            self._idle.put(worker)
