"""The lab's four data sets, made from a seed.

Importing this package is cheap: NumPy and a data set's module load when bytes are asked for.
"""

import os
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from importlib import import_module

FULL_SIZE = {
    "sogou": {"sogou.500w.utf8": 5_000_000},
    "shopping": {f"day{day}.txt": 1_000_000 for day in range(1, 8)},
    "numbers": {f"random_num{number}.txt": 1_000_000 for number in range(10)},
    "text": {"words.txt": 1_000_000},
}


def files(dataset: str, scale: float) -> dict[str, int]:
    """The data set's file names, each with its number of rows (of words, for the text)."""
    if not 0 < scale < float("inf"):
        raise ValueError(f"the scale must be a positive number, not {scale}")
    return {name: max(1, round(rows * scale)) for name, rows in FULL_SIZE[dataset].items()}


def chunks(dataset: str, name: str, scale: float, seed: int) -> Iterator[memoryview]:
    """One file's content in order, computed a few blocks ahead on every core."""
    from generators.block import cut

    render = import_module(f"generators.{dataset}").render
    sizes = files(dataset, scale)
    threads = os.cpu_count() or 1
    ahead: deque[Future[memoryview]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for block in cut(file_rows=sizes[name], file_number=list(sizes).index(name), seed=seed):
            ahead.append(pool.submit(render, block))
            if len(ahead) > 2 * threads:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
