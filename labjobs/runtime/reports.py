"""What a task tells the engine when it ends."""

import dataclasses
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from labjobs.runtime.plan import Split

ROWS = -1  # the partition of a step's finished rows
ACROSS_KEYS = (
    "It gets some of the keys at a time, so top_k, a rank or a share of the total see only those, "
    "and so does a group_by without the key. Do that in a second job, which has this one as its "
    "source, and another key or none."
)


class Piece(NamedTuple):
    """Where a frame belongs. A reducer gets its pieces in this tuple's order."""

    step: int
    partition: int
    input: int  # place among the step's inputs
    order: str
    size: int = 0  # of the frame in memory, however it is packed


class Stored(NamedTuple):
    """A piece that waits in a file."""

    piece: Piece
    file: str
    offset: int
    length: int


def bytes_of(pieces: Iterable[Stored]) -> int:
    return sum(each.piece.size for each in pieces)


@dataclass
class StepReport:
    pairs: int = 0  # out of map, before any combining
    rows: int = 0  # that the step gave
    row_limit: int | None = None  # of one call of its `reduce`, if that has a key
    written: int = 0  # to its job's result
    columns: dict[str, str] = field(default_factory=dict)  # of that result, with their types
    key_types: dict[str, str] = field(default_factory=dict)
    samples: list[str] = field(default_factory=list)  # of its rows, for the sort that follows
    unsettled: int = 0  # rows of a round for which `until` does not hold
    largest: dict[str, float] = field(default_factory=dict)  # in each float column of a round
    reads: dict[str, str] = field(default_factory=dict)  # see reads.py
    error: str = ""  # a mistake in the job, or its traceback

    def add(self, other: StepReport) -> None:
        self.pairs += other.pairs
        self.rows += other.rows
        self.written += other.written
        self.columns = self.columns or other.columns
        self.samples += other.samples
        self.unsettled += other.unsettled
        self.error = self.error or other.error
        self.note_largest(other.largest)
        self.note_key_types(other.key_types)
        self.row_limit = self.row_limit or other.row_limit
        if self.row_limit and self.rows > self.row_limit and not self.error:
            self.error = (
                "reduce gives an answer that depends on which keys it gets together: at most "
                f"{self.row_limit:,} rows all at once, but {self.rows:,} or more in groups of keys."
                f"\n{ACROSS_KEYS}"
            )

    def note_largest(self, values: dict[str, float]) -> None:
        for name, value in values.items():
            self.largest[name] = max(value, self.largest.get(name, value))

    def note_key_types(self, types: dict[str, str]) -> None:
        """Equal keys of two types would go to different reducers."""
        for name, kind in types.items():
            if self.key_types.setdefault(name, kind) != kind and not self.error:
                one, other = sorted([self.key_types[name], kind])
                self.error = (
                    f"the key {name!r} is {one} in some pairs and {other} in others: give it one "
                    "type in map, with `.cast`"
                )


@dataclass
class TaskReport:
    name: str
    stage: int = 0
    splits: list[Split] = field(default_factory=list)  # if it was the first to scan them
    lines: list[int] = field(default_factory=list)  # for each split, blank lines too
    used: int = 0
    rejected: int = 0
    host: str = ""  # these three are filled in on Hadoop
    bytes_in: int = 0
    peak_memory: int = 0
    refusal: str = ""  # why the input cannot be read at all
    steps: dict[int, StepReport] = field(default_factory=dict)
    stored: list[Stored] = field(default_factory=list)
    examples: dict[str, dict[str, Any]] = field(default_factory=dict)  # by result, then by step

    @classmethod
    def from_json(cls, text: bytes) -> TaskReport:
        report = cls(**json.loads(text))
        report.splits = [Split(*split) for split in report.splits]
        report.stored = [Stored(Piece(*each[0]), *each[1:]) for each in report.stored]
        steps: dict[Any, Any] = report.steps
        report.steps = {int(number): StepReport(**step) for number, step in steps.items()}
        return report

    def to_json(self) -> bytes:
        return json.dumps(dataclasses.asdict(self)).encode()

    def step(self, number: int) -> StepReport:
        return self.steps.setdefault(number, StepReport())
