"""What a run prints: messages, progress, and the closing table."""

import multiprocessing
import shlex
import subprocess
import sys
import threading
import time
from collections.abc import Container, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress, TaskID

_LINE_SECONDS = 2


@cache
def console(stderr: bool = False) -> Console:
    """Markup is off, since users' text is printed."""
    from rich.console import Console

    stream = sys.stderr if stderr else sys.stdout
    width = None if stream.isatty() else 200
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, width=width)


def say(text: str) -> None:
    print(_printable(text, sys.stdout.encoding), flush=True)


def complain(text: str) -> None:
    print(f"Error: {text}", file=sys.stderr, flush=True)


def _printable(text: str, encoding: str | None) -> str:
    return text.encode(encoding or "utf-8", "backslashreplace").decode(encoding or "utf-8")


def near(path: Path) -> Path:
    """As short as it can be written from the current folder."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def as_typed(words: Sequence[str]) -> str:
    """A command, quoted for this system's shell. Windows' `cmd` knows no single quotes."""
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


class Bars:
    """A bar for each phase on a terminal; elsewhere, a plain line now and then."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._is_live = sys.stdout.isatty() and not multiprocessing.parent_process()
        self._display: Progress | None = None
        self._bars: dict[str, TaskID] = {}
        self._printed: dict[str, tuple[int, float]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._display:
            self._display.stop()

    def show(self, phase: str, percent: int) -> None:
        with self._lock:
            (self._draw if self._is_live else self._print)(phase, percent)

    def _draw(self, phase: str, percent: int) -> None:
        from rich import progress

        if self._display is None:
            label = progress.TextColumn("{task.description:<34}", markup=False)
            figures = progress.TaskProgressColumn(), progress.TimeElapsedColumn()
            bar = progress.BarColumn(bar_width=30)
            self._display = progress.Progress(label, bar, *figures, console=console())
            self._display.start()
        if phase not in self._bars:
            self._bars[phase] = self._display.add_task(phase, total=100)
        self._display.update(self._bars[phase], completed=percent)

    def _print(self, phase: str, percent: int) -> None:
        shown, at = self._printed.setdefault(phase, (0, time.monotonic()))
        if percent != shown and (percent == 100 or time.monotonic() - at > _LINE_SECONDS):
            self._printed[phase] = percent, time.monotonic()
            say(f"{phase}: {percent}%")


def table(titles: Sequence[str], rows: Iterable[Sequence[str]], numbers: Container[int]) -> None:
    """The columns at `numbers` are set to the right. Importing rich would slow every run."""
    rows = list(rows)
    widths = [max(map(len, column)) for column in zip(titles, *rows, strict=True)]
    say("")
    for row in (titles, ["-" * width for width in widths], *rows):
        cells = (
            cell.rjust(widths[at]) if at in numbers else cell.ljust(widths[at])
            for at, cell in enumerate(row)
        )
        say("  ".join(cells).rstrip())
    say("")


def summarise(manifest: Mapping[str, Any], folder: Path, asked: set[str]) -> None:
    """The closing table, for the jobs that this run was asked for, and where things are."""
    jobs = [job for job in manifest["jobs"] if job["name"] in asked]
    if manifest["comparison"]:
        _compare(manifest["comparison"])
    elif asked:
        _list_jobs(manifest, jobs, missing=sorted(asked - {job["name"] for job in jobs}))
    for job in jobs:
        for last in job.get("rounds", [])[-1:]:
            if last["unsettled"]:
                say(
                    f"{job['name']} ran out of rounds: after {len(job['rounds'])}, `until` does "
                    f"not hold for {last['unsettled']:,} of its {last['rows']:,} rows."
                )
    for name, data in manifest["datasets"].items():
        kept = f" (see {near(folder / data['rejected_file'])})" if data["rows_rejected"] else ""
        say(
            f"{name} ({'synthetic' if data['synthetic'] else 'supplied'}): {data['rows_read']:,} "
            f"rows read, {data['rows_used']:,} used, {data['rows_rejected']:,} rejected{kept}"
        )
    for results in {(folder / job["result"]).parent for job in jobs if job["result"]}:
        say(f"Results: {near(results)}")
    for hdfs_folder in {job["hdfs_path"].rpartition("/")[0] for job in jobs if job["hdfs_path"]}:
        say(f"In HDFS: {hdfs_folder}")
    say(f"Report: {near(folder / 'report.html')}")


def _list_jobs(manifest: Mapping[str, Any], jobs: list[Any], missing: list[str]) -> None:
    rows = []
    for job in jobs:
        shared = "*" if job["shared_with"] else " "
        took = f"{job['seconds']:.1f} s{shared}" if job["run"] == manifest["run"] else "current "
        file = Path(job["result"]).name if job["result"] else "in HDFS only"
        rows.append((job["name"], took, f"{job['rows_in']:,}", f"{job['rows_out']:,}", file))
    fate = "failed " if manifest["failures"] else "not run "
    rows += [(name, fate, "", "", "none") for name in missing]
    table(("Job", "Time ", "Rows in", "Rows out", "Result"), rows, numbers={1, 2, 3})
    if any(row[1].endswith("*") for row in rows):
        say("* the time of a scan that it shared with other jobs")


def _compare(comparison: list[dict[str, Any]]) -> None:
    rows = [
        (
            entry["name"],
            *(f"{entry[engine]['rows_out']:,}" for engine in ("local", "hadoop")),
            "same" if entry["same"] else "DIFFERENT",
        )
        for entry in comparison
    ]
    table(("Job", "Rows, embedded", "Rows, Hadoop", "Results"), rows, numbers={1, 2})
