"""Which chart a result gets, and its figures. A chart is of the whole result, or is left out."""

import heapq
import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from workflows.report.results import head, visible

_MOST_BYTES = 1 << 20
_BARS = 10
_COLUMNS = 20
_COUNT = re.compile("[0-9]{1,19}")


@dataclass
class Chart:
    kind: str  # bars, columns, or too large
    value: str = ""  # the names of the two columns drawn
    label: str = ""
    points: list[tuple[str, int]] = field(default_factory=list)

    @property
    def peak(self) -> int:
        return max(max(count for _, count in self.points), 1)

    @property
    def axis(self) -> int:
        """A round, even number that no column exceeds. All charts start at zero."""
        unit = 10 ** max(len(str(self.peak)) - 1, 0)
        step = unit // 5 if self.peak < 2 * unit and unit > 1 else max(unit, 2)
        return int(math.ceil(self.peak / step) * step)


def _largest(lines: list[str], columns: list[str]) -> list[Chart]:
    """For any result that is a label and a count."""
    cells = "\t".join(lines).split("\t")
    counts = cells[1::2]
    distinct = set(counts)  # far fewer, and so quick to check and compare
    if len(cells) != 2 * len(lines) or not all(map(_COUNT.fullmatch, distinct)):
        return []
    high = set(heapq.nlargest(_BARS, distinct, key=int))
    rows = [at for at, count in enumerate(counts) if count in high]
    largest = heapq.nlargest(_BARS, rows, key=lambda at: int(counts[at]))
    points = [(visible(cells[2 * at][:200]), int(counts[at])) for at in largest]
    return [Chart("bars", columns[1], columns[0], points)]


def _distribution(lines: list[str], columns: list[str]) -> list[Chart]:
    """One column for each whole number from the least, and a last one for all the rest."""
    counts = {int(value): int(count) for value, count in map(str.split, lines)}
    shown = range(min(counts), min(min(counts) + _COLUMNS, max(counts) + 1))
    points = [(str(value), counts.get(value, 0)) for value in shown]
    if rest := sum(count for value, count in counts.items() if value not in shown):
        points.append((f"{shown.stop}+", rest))
    return [Chart("columns", columns[1], columns[0], points)]


def _by_hour(lines: list[str], columns: list[str]) -> list[Chart]:
    rows = {row[0]: row for row in map(str.split, lines)}
    hours = [f"{hour:02}" for hour in range(24)]
    return [
        Chart(
            "columns", name, columns[0], [(h, int(rows[h][at]) if h in rows else 0) for h in hours]
        )
        for at, name in enumerate(columns)
        if at
    ]


_Drawing = Callable[[list[str], list[str]], list[Chart]]
_OF_BUILT_IN: dict[str, _Drawing | None] = {
    "HourlyTraffic": _by_hour,
    **dict.fromkeys(("ClicksPerUser", "RankProfile", "KeywordLengths"), _distribution),
    # Lists of users, of which a chart would say nothing.
    **dict.fromkeys(("KeywordRecords", "MorningSearchers", "RankOrderUsers", "KeywordCounts")),
}


def of_job(folder: Path, job: dict[str, Any]) -> list[Chart]:
    columns = job["columns"] or ["key", "value"]  # an ordinary mrjob class names none
    is_reduced = "reduce" in job["steps"][-1] or not job["columns"]
    is_summary = is_reduced and len(columns) == 2 and job["rows_out"] > 1
    draw = _OF_BUILT_IN.get(job["name"], _largest if is_summary else None)
    if not draw or not job["rows_out"]:
        return []
    lines, is_whole = head(folder / job["result"], _MOST_BYTES)
    if is_whole:
        return draw(lines, columns)
    return [Chart("too large")] if lines[:-1] and draw(lines[:1], columns) else []
