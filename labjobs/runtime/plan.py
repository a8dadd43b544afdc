"""A plan: the steps of some jobs, as plain data that any task can be sent."""

import uuid
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Source = str | int  # a data set's name, or a step's number
FILE = "\tfile"  # the column that holds each row's file name, until a step names it
Order = list[tuple[str, bool]]  # columns, each with whether it is descending


class InputFile(NamedTuple):
    name: str  # as the user knows it
    path: str  # of its clean form, where the engine reads it
    size: int
    form: str = ""
    block_size: int = 0  # in HDFS
    short_name: str = ""  # its path below the folder that was given, or its own name


class Split(NamedTuple):
    dataset: str
    file: int  # place among the data set's files
    path: str
    size: int  # of the file
    start: int
    end: int

    @property
    def name(self) -> str:
        """Sorts in input order."""
        return f"{self.file:06}-{self.start:014}"


@dataclass
class Scan:
    """A data set, and its files."""

    dataset: str
    files: list[InputFile]
    is_checked: bool = False  # known to have no bad row
    rows: int | None = None  # of a checked one, if known: tasks then need not see each

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)

    def splits(self, most_bytes: int) -> list[Split]:
        """Each file in equal shares. An empty file has one split."""
        splits = []
        for number, file in enumerate(self.files):
            count = max(1, -(-file.size // most_bytes))
            for at in range(count):
                start, end = (file.size * edge // count for edge in (at, at + 1))
                splits.append(Split(self.dataset, number, file.path, file.size, start, end))
        return splits


@dataclass
class Step:
    """A `map` step only maps, a `reduce` step maps, shuffles by key and reduces, and a `sort` step
    puts the rows of another in the order of its job's result.
    """

    number: int
    role: Literal["map", "reduce", "sort"]
    job: bytes  # its snapshot; empty if the step passes rows on as they are
    inputs: dict[str, tuple[Source, ...]]
    side_data: dict[str, int] = field(default_factory=dict)
    order: Order = field(default_factory=list)  # of its job's result
    file_column: str = ""
    number_column: str = ""  # these two are of a sort
    parts: int = 0
    result: str = ""  # the folder of its part files, if they are asked for
    # Inputs that are the same in every round, each with the step that has mapped it once for all.
    borrows: dict[str, int] = field(default_factory=dict)
    unordered: set[str] = field(default_factory=set)  # inputs whose rows come in no set order
    is_order_seen: bool = False  # whether the order of its rows reaches a result
    rearranges: bool = False  # of a map step: whether it may reorder the rows of a block
    is_round: bool = False
    is_users_own: bool = False  # and so is watched, and put on trial

    def sources(self) -> list[Source]:
        return [source for sources in self.inputs.values() for source in sources]

    def needs(self) -> set[Source]:
        return {*self.sources(), *self.side_data.values(), *self.borrows.values()}

    @property
    def is_cut_by_samples(self) -> bool:
        return self.role == "sort" and bool(self.order) and not self.parts


@dataclass
class Plan:
    """A step comes after all that it reads, and is known by its place in `steps`."""

    scans: dict[str, Scan]
    datasets: dict[str, bytes]  # their snapshots
    partitions: int = 1
    steps: list[Step] = field(default_factory=list)
    # For each job that may end its rounds early, the steps of each round. The last gives its rows.
    loops: list[list[range]] = field(default_factory=list)
    id: str = field(default_factory=lambda: uuid.uuid4().hex)

    @property
    def size(self) -> int:
        return sum(scan.size for scan in self.scans.values())

    @property
    def label(self) -> str:
        """What it reads, in few enough words for a progress bar."""
        return "+".join(self.scans) if len(self.scans) <= 4 else f"{len(self.scans)} data sets"

    def readers_of(self, number: int) -> list[Step]:
        return [step for step in self.steps[number:] if number in step.needs()]

    def is_lent(self, number: int, place: int) -> bool:
        """Whether later rounds reduce again the pairs of this input of a step."""
        names = list(self.steps[number].inputs)[place : place + 1]
        return any(step.borrows.get(name) == number for step in self.steps for name in names)

    def first_round_of(self, step: Step) -> Step:
        return next(each for each in self.steps if each.is_round and each.job == step.job)

    def leading_to(self, number: int) -> list[Step]:
        """The step, after all those that it needs."""
        needed: set[Source] = {number}
        for step in reversed(self.steps):
            if step.number in needed:
                needed |= step.needs()
        return [step for step in self.steps if step.number in needed]


def packed(splits: list[Split], most_bytes: int) -> list[list[Split]]:
    """Neighbouring splits in groups, so that small files do not cost a task each."""
    groups: list[list[Split]] = []
    room, last = 0, None
    for split in splits:
        size = split.end - split.start
        if last is None or size > room or split.file - last.file > 1:
            groups.append([])
            room = most_bytes
        groups[-1].append(split)
        room, last = room - size, split
    return groups
