"""Run work on several threads, and stop it promptly on an error or Ctrl-C."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

_WAKE_SECONDS = 0.25


def in_threads[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> list[Result]:
    """The results in order. After a failure, what has not started is dropped.

    Unlike an executor's, these threads are daemons: Ctrl-C ends a job whose code never returns.
    """
    waiting = deque(enumerate(items))
    results: dict[int, Result] = {}
    errors: list[BaseException] = []

    def serve() -> None:
        while not errors:
            try:
                place, item = waiting.popleft()
            except IndexError:
                return
            try:
                results[place] = work(item)
            except BaseException as error:
                errors.append(error)

    pool = [threading.Thread(target=serve, daemon=True) for _ in range(min(threads, len(waiting)))]
    try:
        for thread in pool:
            thread.start()
        for thread in pool:
            while thread.is_alive():  # under Polars' signal handler, a plain wait misses Ctrl-C
                thread.join(_WAKE_SECONDS)
    finally:
        waiting.clear()
    if errors:
        raise errors[0]
    return [results[place] for place in sorted(results)]


def ahead[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """The results in order, each computed shortly before it is asked for."""
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
