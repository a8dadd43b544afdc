"""A step's way through a task: rows are mapped, and pairs combined and shuffled; or, where the
step has finished rows, those are written, stored, and mapped by the steps that follow.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import cast

import polars as pl

from labjobs.runtime import frames, grouping, sorting, trial
from labjobs.runtime.calling import Calls, JobFailed
from labjobs.runtime.example.following import Follower
from labjobs.runtime.frames import Shares, joined, size_of
from labjobs.runtime.parts import PartWriter
from labjobs.runtime.plan import Source, Step
from labjobs.runtime.reports import ROWS, Piece
from labjobs.runtime.schedule import Feed
from labjobs.runtime.task import Task

BUFFER_BYTES = 8 << 20
# A few matching rows can keep their whole block's strings alive, so blocks are counted too.
BUFFER_BLOCKS = 8
_ENOUGH_TO_TELL = 1000  # pairs, which show how much a combiner saves
_FIRST_BYTES = 128 << 10  # of rows, which show how much a map makes of them


class Buffer:
    """Holds frames until they are worth sending. Their pieces are named to sort in input order."""

    def __init__(self, task: Task, label: str) -> None:
        self.task = task
        self.label = label
        self.held: list[pl.DataFrame] = []
        self.size = self.sent = 0

    def add(self, frame: pl.DataFrame) -> bool:
        """Whether it is full."""
        self.held.append(frame)
        self.size += size_of(frame)
        return self.size >= BUFFER_BYTES or len(self.held) >= BUFFER_BLOCKS

    def empty(self) -> Iterator[tuple[str, pl.DataFrame]]:
        if self.held:
            held, self.held, self.size = self.held, [], 0
            self.sent += 1
            yield f"{self.label}{self.task.position}-{self.sent:06}", joined(held)


class Mapper:
    """Takes one source's rows into one step."""

    def __init__(self, task: Task, feed: Feed) -> None:
        self.task = task
        self.step = task.plan.steps[feed.step]
        self.input = feed.input
        self.label = f"{feed.place:03}-" if len(self.step.inputs[feed.input]) > 1 else ""
        self.report = task.report.step(feed.step)
        self.columns: list[str] = []
        self.example = Follower(task, feed)

    @property
    def calls(self) -> Calls:
        return self.task.calls(self.step)

    def feed(self, rows: pl.DataFrame) -> None:
        if not self.report.error:
            with self.task.noting_failure(self.step):
                for pairs in self.mapped(rows):
                    self.take(pairs)

    def flush(self) -> None:
        if not self.report.error:
            with self.task.noting_failure(self.step):
                self.send()
                self.example.follow()

    def mapped(self, rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
        for block in self._small_enough(rows):
            pairs = self.calls.map(self.input, block)
            self.columns = self.columns or pairs.columns
            if pairs.columns != self.columns:
                raise JobFailed(
                    f"map returns {self.columns} for one block, and {pairs.columns} for another"
                )
            if block.height:
                self.calls.loaded.growth[self.input] = size_of(pairs) / block.height
            if self.step.is_users_own and pairs.height:
                trial.try_map(self.calls, self.step, self.input, block)
            self.example.offer(block, pairs)
            self.report.pairs += pairs.height
            self.report.note_key_types(grouping.key_types(pairs, self.calls.keys))
            yield pairs

    def _small_enough(self, rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
        """So many rows at a time that their pairs about fill the buffer, if they grow as so far."""
        blocks, growth = [rows], self.calls.loaded.growth
        if self.calls.job.defines("blocks_of"):
            with self.calls.running():
                blocks = [each.lazy().collect() for each in self.calls.job.blocks_of(rows)]
        for block in blocks:
            while True:
                if self.input in growth:
                    count = int(2 * BUFFER_BYTES / max(growth[self.input], 1)) + 1
                else:
                    count = _FIRST_BYTES * block.height // max(size_of(block), 1) + 1
                yield block.head(count) if count < block.height else block
                if count >= block.height:
                    break
                block = block.slice(count)

    def take(self, pairs: pl.DataFrame) -> None:
        raise NotImplementedError

    def send(self) -> None:
        raise NotImplementedError


class MapOnly(Mapper):
    """Its pairs are the step's rows."""

    @cached_property
    def outlet(self) -> Outlet:
        return Outlet(self.task, self.step, self.label)

    def take(self, pairs: pl.DataFrame) -> None:
        self.outlet.take(pairs)

    def send(self) -> None:
        self.outlet.flush()


class Shuffler(Mapper):
    """Pairs are buffered, combined, and sent to the partitions of their keys."""

    def __init__(self, task: Task, feed: Feed) -> None:
        super().__init__(task, feed)
        self.buffer = Buffer(task, self.label)
        self.place = list(self.step.inputs).index(feed.input)
        self.kept_by_combiner = 0.0

    def take(self, pairs: pl.DataFrame) -> None:
        if self.buffer.add(pairs):
            self.send()

    def send(self) -> None:
        for order, pairs in self.buffer.empty():
            for partition, share in self.partition(pairs):
                self.task.send(Piece(self.step.number, partition, self.place, order), share)

    def partition(self, pairs: pl.DataFrame) -> Shares:
        """Even an empty frame is sent: a reducer says what its empty result looks like."""
        keys, count = self.calls.keys, self.task.plan.partitions
        shares = dict(grouping.by_hash(self.combine(pairs), keys, count))
        if keys and len(self.step.inputs) > 1 and self.buffer.sent == 1:
            # Every reducer of a join must learn this input's columns.
            shares = dict.fromkeys(range(count), pairs.clear()) | shares
        return shares.items()

    def combine(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """Where keys seldom repeat, combining costs more than it saves, and is seldom tried."""
        if self.buffer.sent == 1 and self.calls.keys and pairs.height > _ENOUGH_TO_TELL:
            keys = grouping.hash_of(pairs, self.calls.keys).approx_n_unique()
            self.kept_by_combiner = cast(int, keys) / pairs.height
        if self.kept_by_combiner >= 0.5 and self.buffer.sent % 16:
            return pairs
        combined = self.calls.combine(self.input, pairs)
        if pairs.height > _ENOUGH_TO_TELL:
            self.kept_by_combiner = combined.height / pairs.height
        return combined


class RangeCutter(Shuffler):
    """The map side of a sort: each row goes to its range, or to the part that its job chooses."""

    def __init__(self, task: Task, feed: Feed) -> None:
        super().__init__(task, feed)
        self.place = sorting.ROWS_INPUT
        packed = task.stage.boundaries.get(feed.step)
        self.boundaries = frames.unpack(packed) if packed else None

    def mapped(self, rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
        yield rows

    def partition(self, pairs: pl.DataFrame) -> Shares:
        shares: Shares = [(0, pairs)]
        count = 1
        if self.step.parts and pairs.height:
            shares, count = frames.by_number(pairs, self._parts_of(pairs)), self.step.parts
        elif self.boundaries is not None and pairs.height:
            shares = sorting.cut(pairs, self.boundaries, self.step.order)
            count = 2 * self.boundaries.height + 1
        if self.step.number_column:
            self._tell_of_earlier_rows(Counter({at: share.height for at, share in shares}), count)
        empty_parts = range(self.step.parts if self.buffer.sent == 1 else 0)  # are kept too
        return (dict.fromkeys(empty_parts, pairs.clear()) | dict(shares)).items()

    def _parts_of(self, rows: pl.DataFrame) -> pl.Series:
        parts = self.calls.evaluate("partition", rows)
        if self.step.is_users_own:
            trial.try_expression(self.calls, "partition", rows)
        if parts.dtype.is_integer() or parts.dtype == pl.Boolean:
            is_right = parts.cast(pl.Int128).is_between(0, self.step.parts - 1).fill_null(False)
            if is_right.all():
                return parts
            rows, parts = rows.filter(~is_right), parts.filter(~is_right)
        raise JobFailed(
            f"partition must give a whole number from 0 to {self.step.parts - 1}, but gives "
            f"{parts[0]!r} for the row {rows.row(0, named=True)}"
        )

    def _tell_of_earlier_rows(self, heights: Counter[int], count: int) -> None:
        before = 0
        for partition in range(count):
            if before:
                piece = Piece(self.step.number, partition, sorting.COUNTS_INPUT, "")
                self.task.send(piece, pl.DataFrame({"before": [before]}))
            before += heights[partition]


def mappers_of(task: Task, source: Source) -> list[Mapper]:
    kinds = {"map": MapOnly, "reduce": Shuffler, "sort": RangeCutter}
    feeds = task.stage.feeds.get(source, [])
    return [kinds[task.plan.steps[feed.step].role](task, feed) for feed in feeds]


class Outlet:
    """Where a step's finished rows go."""

    def __init__(self, task: Task, step: Step, label: str = "") -> None:
        self.task = task
        self.step = step
        self.report = task.report.step(step.number)
        self.parts = PartWriter(task, step, label)
        self.followers = mappers_of(task, step.number)
        self.store = Buffer(task, label) if step.number in task.stage.stores else None
        readers = task.plan.readers_of(step.number) if self.store else []
        may_be_sorted = step.is_round and step.order  # as the last round, in another's place
        self.is_sampled = bool(may_be_sorted) or any(
            each.is_cut_by_samples and step.number in each.sources() for each in readers
        )

    def take(self, rows: pl.DataFrame) -> None:
        self.report.rows += rows.height
        missing = [name for name, _ in self.step.order if name not in rows]
        if missing and (self.is_sampled or any(m.step.role == "sort" for m in self.followers)):
            raise JobFailed(
                f"reduce returns {rows.columns}, without the key {missing}, by which the result is "
                "ordered. To leave the key out of the result, drop it in format_rows."
            )
        if self.step.is_round:
            self._note_round(rows)
        rows = self.parts.take(rows)
        for follower in self.followers:
            follower.feed(rows)
        if self.store and self.store.add(rows):
            self._store_rows(self.store.empty())

    def flush(self) -> None:
        for follower in self.followers:
            follower.flush()
        if self.store:
            self._store_rows(self.store.empty())
        self.parts.close()

    def _store_rows(self, batches: Iterable[tuple[str, pl.DataFrame]]) -> None:
        for order, rows in batches:
            if self.is_sampled and rows.height:
                self.report.samples.append(sorting.sample_of(rows, self.step.order))
            self.task.send(Piece(self.step.number, ROWS, 0, order), rows)

    def _note_round(self, rows: pl.DataFrame) -> None:
        calls = self.task.calls(self.step)
        if calls.job.defines("until"):
            self.report.unsettled += rows.height - int(calls.evaluate("until", rows).sum())
            if self.step.is_users_own:
                trial.try_expression(calls, "until", rows)
        floats = (each.filter(each.is_finite()) for each in rows if each.dtype.is_float())
        self.report.note_largest({each.name: each.top_k(1).item() for each in floats if len(each)})
