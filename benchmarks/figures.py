"""The rows of the tables, and whether each meets its target."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import median

from benchmarks.timing import Pass

MB = 1 << 20
EMBEDDED_LIMIT_MB = 200 * (os.cpu_count() or 1) + 200


@dataclass(frozen=True)
class Row:
    work: str
    ours: float | None
    unit: str = "s"
    against: str = ""
    peer: float | None = None
    ratio: float | None = None
    is_speedup: bool = False  # the ratio is the peer's time over ours, and its target a minimum
    target: float | None = None  # for the ratio or, where there is no peer, for ours
    pairs: list[tuple[float, float]] = field(default_factory=list)

    @property
    def verdict(self) -> str:
        figure = self.ratio if self.against else self.ours
        if self.target is None:
            return ""
        if figure is None:
            return "too short to tell"
        is_met = figure >= self.target if self.is_speedup else figure <= self.target
        return "met" if is_met else "missed"


def cost(
    work: str, ours: Sequence[Pass], against: str, peer: Sequence[Pass], target: float | None = None
) -> Row:
    """Our time over the peer's."""
    row = _paired(work, ours, against, peer, target)
    return replace(row, ratio=median(a / b for a, b in row.pairs))


def speedup(
    work: str, ours: Sequence[Pass], against: str, peer: Sequence[Pass], target: float | None = None
) -> Row:
    """The peer's time over ours. Less start-up, a short job's time can be lost in the noise."""
    row = _paired(work, ours, against, peer, target)
    ratio = median(b / a for a, b in row.pairs) if min(map(min, row.pairs)) > 0 else None
    return replace(row, ratio=ratio, is_speedup=True)


def memory(work: str, peak_bytes: int, limit_mb: int = EMBEDDED_LIMIT_MB) -> Row:
    return Row(work, peak_bytes / MB, "MB", target=limit_mb)


def of_job(job: str, passes: Sequence[Pass]) -> list[Pass]:
    return [Pass(each.each[job]) for each in passes]


def _paired(
    work: str, ours: Sequence[Pass], against: str, peer: Sequence[Pass], target: float | None
) -> Row:
    pairs = [(a.seconds, b.seconds) for a, b in zip(ours, peer, strict=True)]
    our_time, peer_time = map(median, zip(*pairs, strict=True))
    return Row(work, our_time, "s", against, peer_time, target=target, pairs=pairs)
