"""The embedded engine: splits, a pool, and spill files."""

import shutil
import time
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import groupby
from pathlib import Path

from labjobs.runtime.disk import SPILL_FOLDER, Done, Spilled, map_task, reduce_task
from labjobs.runtime.partitions import GROUP_BYTES
from labjobs.runtime.plan import Plan
from workflows.config import tuning
from workflows.engines.base import PARTITION_BYTES, Progress, Scan, Submission, packed
from workflows.engines.pool import Processes, Threads

_SPLIT_BYTES = (4 << 20, 64 << 20)
_MOST_PARTITIONS = 32  # a larger partition is cut again by its reducer
_WORK_FOR_PROCESSES = 200 << 20  # bytes scanned


def pool_for(scans: Sequence[Scan]) -> Threads:
    is_large = sum(scan.size for scan in scans) > _WORK_FOR_PROCESSES
    return Processes() if is_large else Threads()


def run(scan: Scan, output: Path, progress: Progress, pool: Threads | None = None) -> Submission:
    """Run a scan's jobs, leaving their parts below `output`."""
    settings, pool = tuning(), pool or Threads()
    partitions = settings.reducers or min(scan.size // PARTITION_BYTES + 1, _MOST_PARTITIONS)
    plan = Plan(scan.jobs, partitions)
    submission = Submission([scan], plan, str(output), started=time.time())
    (output / SPILL_FOLDER).mkdir(parents=True)
    index: list[Spilled] = []

    def take(tasks: list[Done]) -> None:
        for report, spilled in tasks:
            submission.reports.append(report)
            index.extend(spilled)

    least, most = _SPLIT_BYTES
    split_bytes = settings.split_bytes() or min(max(scan.size // (8 * pool.size), least), most)
    maps = packed(scan.splits(split_bytes), split_bytes)
    mapped = progress.counter(f"map {scan.dataset}", len(maps))
    take(pool.map(partial(map_task, plan, output), maps, mapped))
    for depth in range(plan.shuffles()):
        due = sorted(each for each in index if plan.steps[each.piece.step].depth() == depth)
        shares = _reduce_shares(due, 0 if settings.reducers else GROUP_BYTES // 4)
        reduced = progress.counter(f"reduce {scan.dataset}", len(shares))
        take(pool.map(partial(reduce_task, plan, output), shares, reduced))
    shutil.rmtree(output / SPILL_FOLDER)
    submission.finished = time.time()
    return submission


def _reduce_shares(spilled: list[Spilled], least_bytes: int) -> list[list[Spilled]]:
    """Whole partitions for each reduce task: neighbours go together until they are worth one."""
    shares: dict[int, list[list[Spilled]]] = defaultdict(list)
    size = 0
    for (step, _), partition in groupby(spilled, lambda each: each.piece[:2]):
        if not shares[step] or size >= least_bytes:
            shares[step].append([])
            size = 0
        for each in partition:
            shares[step][-1].append(each)
            size += each.length
    return [share for of_step in shares.values() for share in of_step]
