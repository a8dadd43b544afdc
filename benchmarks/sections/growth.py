"""Ten times the data, on both engines."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from benchmarks.bench import Bench
from benchmarks.cluster import container_peaks
from benchmarks.figures import MB, Row, cost, memory
from benchmarks.ours import Jobs, Lab, title
from benchmarks.timing import Failed, alternate

_CONTAINER_MB = 1024
_SHUFFLED = "Map output materialized bytes"


def growth(bench: Bench, pairs: int) -> Iterator[Row]:
    """Ten times the scale. A container's memory is its JVM's and Python's together, sampled four
    times a second. A task's share is of its own submission."""
    large = bench.passing_lab("local", 10 * bench.scale)
    try:
        for jobs in bench.suites:
            labs = bench.lab("local"), large
            work = f"{title(jobs)} embedded"
            for lab in labs:
                yield memory(f"{work}, scale {lab.scale:g}, peak memory", lab.peak_bytes(jobs))
            yield _time_ratio(work, *labs, jobs, pairs)

        for jobs in bench.suites:
            labs = bench.lab("hadoop"), bench.passing_lab("hadoop", large.scale)
            work = f"{title(jobs)} on Hadoop"
            peaks: Counter[str] = Counter()
            with container_peaks(peaks):
                row = _time_ratio(work, *labs, jobs, pairs)
            yield row
            for lab in labs:
                yield from _load(f"{work}, scale {lab.scale:g}", lab, peaks, pairs)
    finally:
        large.delete()
        bench.clear_cluster(large.folder)


def _time_ratio(work: str, usual: Lab, large: Lab, jobs: Jobs, pairs: int) -> Row:
    names = [f"{work}, scale {lab.scale:g}" for lab in (usual, large)]
    sides = {names[0]: partial(usual.together, jobs), names[1]: partial(large.together, jobs)}
    before, after = alternate(sides, pairs).values()
    return cost(names[1], after, f"ours: scale {usual.scale:g}", before, 11)


def _load(work: str, lab: Lab, peaks: Counter[str], pairs: int) -> Iterator[Row]:
    applications = [each for run in lab.runs for each in run["applications"]]
    if not all(peaks[each["id"]] for each in applications):
        raise Failed("An application's containers were not seen among the workers' processes")
    container = max(peaks[each["id"]] for each in applications)
    yield memory(f"{work}, largest container", container, _CONTAINER_MB)
    python = max(run["peak_python_bytes"] for run in lab.runs)
    yield Row(f"{work}, largest Python process", python / MB, "MB")

    counted: Counter[str] = Counter()
    for application in applications:
        for group in application["counters"].values():
            counted.update(group)
    yield Row(f"{work}, shuffled", counted[_SHUFFLED] / pairs / MB, "MB")

    share = max(run["largest_task_share"] for run in lab.runs)
    yield Row(f"{work}, largest task's share", 100 * share, "%")
