"""The map side: one scan of some splits feeds every job on their data set."""

from collections.abc import Callable, Iterable, Sequence

import polars as pl

from labjobs.job import Job, Sort
from labjobs.runtime import ranges
from labjobs.runtime.blocks import LineTooLong
from labjobs.runtime.partitions import by_hash
from labjobs.runtime.plan import Channels, Piece, Plan, Split, TaskReport
from labjobs.runtime.task import Step, Task, as_text

BUFFER_BYTES = 8 << 20
# A few matching rows can keep their whole block's strings alive, so blocks are counted too.
BUFFER_BLOCKS = 8


class Mapper(Step):
    """A map-only job: its rows go straight to the task's part file."""

    def feed(self, rows: pl.DataFrame) -> None:
        pairs = self.run(self.checked_map, rows)
        if pairs is not None:
            self.report.pairs += pairs.height
            self.take(pairs)

    def checked_map(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        pairs = self.job.map(rows)
        pairs.select(
            self.job.key_columns()
        ).collect_schema()  # a missing key is the job's own fault
        return pairs

    def take(self, pairs: pl.DataFrame) -> None:
        self.write(self.task.name, pairs)

    def flush(self) -> None:
        """Send on what is buffered."""


class ShufflingMapper(Mapper):
    """Pairs are buffered, combined, and sent to the partitions of their keys."""

    def __init__(self, task: Task, job: Job) -> None:
        super().__init__(task, job)
        self.buffer: list[pl.DataFrame] = []
        self.flushes = 0

    def take(self, pairs: pl.DataFrame) -> None:
        self.buffer.append(pairs)
        size = sum(frame.estimated_size() for frame in self.buffer)
        if size >= BUFFER_BYTES or len(self.buffer) >= BUFFER_BLOCKS:
            self.flush()

    def flush(self) -> None:
        if not self.buffer:
            return
        frames, self.buffer = self.buffer, []
        pairs = pl.concat(frames, how="vertical_relaxed")
        order = f"{self.task.name}-{self.flushes:06}"
        self.flushes += 1
        for partition, share in self.partition(pairs):
            self.task.channels.shuffle(Piece(self.number, partition, order), share)

    def partition(self, pairs: pl.DataFrame) -> Iterable[tuple[int, pl.DataFrame]]:
        combined = self.run(self.job.combine, pairs) if pairs.height else pairs
        if combined is None:
            return []
        # Even an empty frame is sent: a job's reducer says what its empty result looks like.
        if not self.job.key_columns() or not combined.height:
            return [(0, combined)]
        return by_hash(combined, self.job.key_columns(), self.task.plan.partitions)


class SortingMapper(ShufflingMapper):
    """Rows of a range that holds one key are in order already, and so skip the shuffle."""

    job: Sort

    def checked_map(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        pairs = self.job.map(rows)
        key = pairs.select(self.job.key).collect(engine="in-memory").to_series()
        if not key.dtype.is_integer() or key.cast(pl.Int64).has_nulls():
            raise TypeError(f"the key of a Sort must be integers with no nulls, not {key.dtype}")
        return pairs

    def take(self, pairs: pl.DataFrame) -> None:
        mixed = []
        for number, rows in ranges.cut(pairs, self.job.key):
            if ranges.holds_one_key(number):
                self.write(f"{ranges.place(number, self.job.descending)}-{self.task.name}", rows)
            else:
                mixed.append(rows)
        if mixed:
            super().take(pl.concat(mixed))

    def partition(self, pairs: pl.DataFrame) -> Iterable[tuple[int, pl.DataFrame]]:
        return ranges.cut(pairs, self.job.key)


def mapper_for(task: Task, job: Job) -> Mapper:
    if isinstance(job, Sort):
        return SortingMapper(task, job)
    return ShufflingMapper(task, job) if job.defines("reduce") else Mapper(task, job)


def run_map_task(
    plan: Plan,
    splits: Sequence[Split],
    read: Callable[[Split, int], Iterable[bytes]],
    channels: Channels,
) -> TaskReport:
    """Scan splits that follow one another in one data set. `read` also gets the line limit."""
    dataset = plan.dataset(splits[0].dataset)
    with Task(splits[0].name, plan, channels) as task:
        report = task.report
        mappers = [mapper_for(task, job) for job in plan.readers_of(dataset)]
        for split in splits:
            lines = 0
            try:
                for block in read(split, dataset.max_line_bytes):
                    rows, rejected, block_lines = dataset.parse(block)
                    if rejected.height:
                        placed = rejected.with_columns(pl.col("number").cast(int) + lines)
                        task.file(rejected_path(split)).write(as_text(placed))
                    for frame in dataset.slices(rows):
                        for mapper in mappers:
                            mapper.feed(frame)
                    lines += block_lines
                    report.used += rows.height
                    report.rejected += rejected.height
            except LineTooLong as error:
                report.refusal = str(error)
            report.splits.append(split)
            report.lines.append(lines)
            if report.refusal:
                break
        for mapper in mappers:
            if not report.used:  # so that an empty input still gives results
                mapper.feed(dataset.schema.to_frame())
            mapper.flush()
    return report


def rejected_path(split: Split) -> str:
    """Holds number (of the line in its split), reason and text."""
    return f"_rejected/{split.dataset}/{split.name}"
