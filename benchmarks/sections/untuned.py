"""Both engines on inputs that they were not tuned to."""

from collections.abc import Iterator
from functools import partial

from benchmarks.bench import Bench
from benchmarks.figures import Row, cost, memory, speedup
from benchmarks.ours import Jobs, dataset_of, title
from benchmarks.peers import duckdb
from benchmarks.timing import alternate
from benchmarks.untuned_data import CASES, Case


def embedded(bench: Bench, pairs: int) -> Iterator[Row]:
    """The embedded engine on inputs of other shapes. Recognising and converting them is timed."""
    for work, case, jobs in _trials(bench):
        lab = case.applied_to(bench.lab("local"))
        peak = lab.peak_bytes(jobs)
        peer = partial(duckdb, lab, jobs, case.encoding)
        passes = alternate({work: partial(lab.together, jobs), "DuckDB": peer}, pairs)
        yield speedup(work, passes[work], "DuckDB", passes["DuckDB"])
        yield memory(f"{work}, peak memory", peak)


def on_hadoop(bench: Bench, pairs: int) -> Iterator[Row]:
    """The same inputs, converted and in HDFS, against the same command on the usual data."""
    usual = bench.lab("hadoop")
    for jobs in dict.fromkeys(jobs for _, _, jobs in _trials(bench)):
        sides = {
            work: partial(case.applied_to(usual).together, jobs)
            for work, case, its_jobs in _trials(bench)
            if its_jobs == jobs
        }
        passes = alternate({"usual": partial(usual.together, jobs), **sides}, pairs)
        for work in sides:
            yield cost(work, passes[work], "ours: the usual data", passes["usual"])


def _trials(bench: Bench) -> Iterator[tuple[str, Case, Jobs]]:
    for case in CASES:
        for jobs in map(bench.chosen, case.suites):
            if case.dataset in map(dataset_of, jobs):
                yield f"{title(jobs)}, {case.title}", case, jobs
