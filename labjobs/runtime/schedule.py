"""Cut a plan into stages, each a map phase, a shuffle and a reduce phase, as one Hadoop job is."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from labjobs.runtime import sorting
from labjobs.runtime.plan import Plan, Source, Step
from labjobs.runtime.reports import ROWS, Piece, StepReport, Stored, TaskReport, bytes_of

SIDE_DATA_BYTES = 64 << 20


class Feed(NamedTuple):
    """One source's rows on their way into a step."""

    source: Source
    step: int
    input: str
    place: int  # among the input's sources


@dataclass
class Stage:
    number: int
    scans: dict[str, bool] = field(default_factory=dict)  # data set: whether for the first time
    rereads: list[int] = field(default_factory=list)  # steps whose stored rows are mapped
    reduces: list[int] = field(default_factory=list)
    feeds: dict[Source, list[Feed]] = field(default_factory=dict)
    stores: set[int] = field(default_factory=set)  # steps whose rows a later stage reads
    side_data: dict[int, list[Stored]] = field(default_factory=dict)
    boundaries: dict[int, bytes] = field(default_factory=dict)  # of each sort's ranges


class Schedule:
    """Rows go straight on to the next step's map wherever that can run, and are stored otherwise.

    An engine asks for a stage, runs it, and hands in its tasks' reports, until none is left.
    """

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.reports: list[TaskReport] = []
        self.stages = 0
        self.totals: dict[int, StepReport] = defaultdict(StepReport)
        self.stored: dict[int, list[Stored]] = defaultdict(list)
        self.unfinished = {step.number for step in plan.steps}
        self.scanned: set[str] = set()
        self.waiting = [
            Feed(source, step.number, name, place)
            for step in plan.steps
            for name, sources in step.inputs.items()
            for place, source in enumerate(sources)
        ]

    def next_stage(self) -> Stage | None:
        self._end_settled_loops()
        self._drop_what_cannot_run()
        self._forget_used_pieces()
        if not self.unfinished:
            return None
        stage, running = Stage(self.stages), set(self.unfinished)
        self.stages += 1
        self._cut_sorts(stage)
        for source in dict.fromkeys(feed.source for feed in self.waiting):
            if source not in running and self._feed_from(source, stage, running):
                if isinstance(source, str):
                    stage.scans[source] = source not in self.scanned
                    self.scanned.add(source)
                else:
                    stage.rereads.append(source)
        stage.reduces = [
            step.number
            for step in map(self.plan.steps.__getitem__, sorted(self.unfinished))
            if step.role != "map" and self._is_fed(step) and self._can_start(step, running)
        ]
        for number in stage.reduces:
            self._note_side_data(self.plan.steps[number], stage)
            self._pass_on(self.plan.steps[number], stage, running)
        return stage

    def take(self, reports: Iterable[TaskReport]) -> None:
        for report in reports:
            self.reports.append(report)
            for number, step in report.steps.items():
                self.totals[number].add(step)
            for each in report.stored:
                self.stored[each.piece.step].append(each)
            report.stored = []

    def rows_of(self, number: int) -> list[Stored]:
        return sorted(each for each in self.stored[number] if each.piece.partition == ROWS)

    def pairs_of(self, number: int) -> list[Stored]:
        """The pieces that wait for a step's reducers, in the order in which those read them."""
        step = self.plan.steps[number]
        pairs = [each for each in self.stored[number] if each.piece.partition != ROWS]
        for place, name in enumerate(step.inputs):
            pairs += (
                each._replace(piece=each.piece._replace(step=number))
                for each in self.stored.get(step.borrows.get(name, -1), ())
                if each.piece.partition != ROWS and each.piece.input == place
            )
        return sorted(pairs)

    def bytes_left(self, stage: Stage) -> int:
        """Of input and of stored pieces, for this stage and the later ones."""
        names = {*stage.scans, *(feed.source for feed in self.waiting)}
        scans = (scan for name, scan in self.plan.scans.items() if name in names)
        return sum(scan.size for scan in scans) + sum(map(bytes_of, self.stored.values()))

    def files_in_use(self) -> set[str]:
        return {each.file for pieces in self.stored.values() for each in pieces}

    def _can_start(self, step: Step, running: set[int]) -> bool:
        sampled = step.sources() if step.is_cut_by_samples else []
        return running.isdisjoint([*step.side_data.values(), *step.borrows.values(), *sampled])

    def _is_fed(self, step: Step) -> bool:
        return all(feed.step != step.number for feed in self.waiting)

    def _feed_from(self, source: Source, stage: Stage, running: set[int]) -> bool:
        """Give the source's rows to all steps that can take them now, and say if any could."""
        feeds = [
            feed
            for feed in self.waiting
            if feed.source == source and self._can_start(self.plan.steps[feed.step], running)
        ]
        stage.feeds[source] = feeds
        for feed in feeds:
            self.waiting.remove(feed)
            step = self.plan.steps[feed.step]
            self._note_side_data(step, stage)
            if step.role == "map" and len(step.sources()) == 1:
                self._pass_on(step, stage, running)
            elif step.role == "map":  # its rows come from several tasks, perhaps in several stages
                stage.stores |= {step.number} if self.plan.readers_of(step.number) else set()
                self.unfinished -= {step.number} if self._is_fed(step) else set()
        return bool(feeds)

    def _pass_on(self, step: Step, stage: Stage, running: set[int]) -> None:
        """The step finishes in this stage."""
        self.unfinished.remove(step.number)
        may_be_last = any(step.number == each[-1] for loop in self.plan.loops for each in loop)
        is_deep = step.is_round and step.role == "map"  # all its rounds would nest in one task
        if not (may_be_last or is_deep):
            self._feed_from(step.number, stage, running)
        if may_be_last or self._are_rows_wanted(step.number, running):
            stage.stores.add(step.number)

    def _are_rows_wanted(self, number: int, running: set[int]) -> bool:
        return any(feed.source == number for feed in self.waiting) or any(
            number in self.plan.steps[other].side_data.values() for other in running
        )

    def _note_side_data(self, step: Step, stage: Stage) -> None:
        stage.side_data |= {number: self.rows_of(number) for number in step.side_data.values()}

    def _cut_sorts(self, stage: Stage) -> None:
        for feed in list(self.waiting):
            step = self.plan.steps[feed.step]
            if not step.is_cut_by_samples or feed.source in self.unfinished:
                continue
            assert isinstance(feed.source, int)
            samples = self.totals[feed.source].samples
            if edges := sorting.boundaries_of(samples, step.order, self.plan.partitions):
                stage.boundaries[step.number] = edges
            else:  # one range holds them all, so they need no mapper
                self.waiting.remove(feed)
                self.stored[step.number] = [
                    each._replace(piece=Piece(step.number, 0, sorting.ROWS_INPUT, *each.piece[3:]))
                    for each in self.rows_of(feed.source)
                ]

    def _end_settled_loops(self) -> None:
        """The rows of a round that has settled stand for those of the last."""
        for loop in self.plan.loops:
            last = loop[-1][-1]
            ran = [each[-1] for each in loop if each[-1] not in self.unfinished]
            if last in self.unfinished and ran and not self.totals[ran[-1]].unsettled:
                self.totals[last] = self.totals[ran[-1]]
                self.stored[last] = self.rows_of(ran[-1])
                self._skip(set(range(ran[-1] + 1, last + 1)))

    def _drop_what_cannot_run(self) -> None:
        failed: set[Source] = set()
        for step in self.plan.steps:
            for name, number in step.side_data.items():
                size = bytes_of(self.rows_of(number))
                if size > SIDE_DATA_BYTES and step.number in self.unfinished:
                    refusal = StepReport(error=_too_large(name, size))
                    self.take([TaskReport("side data", steps={step.number: refusal})])
            if self.totals[step.number].error or failed & step.needs():
                failed.add(step.number)
        wanted = [step for step in self.plan.steps if step.result and step.number not in failed]
        useful = {each.number for step in wanted for each in self.plan.leading_to(step.number)}
        self._skip(self.unfinished - useful)

    def _skip(self, numbers: set[int]) -> None:
        self.unfinished -= numbers
        self.waiting = [feed for feed in self.waiting if feed.step not in numbers]

    def _forget_used_pieces(self) -> None:
        lenders = {n for each in self.unfinished for n in self.plan.steps[each].borrows.values()}
        for number, pieces in self.stored.items():
            if pieces and number not in self.unfinished:
                keeps_rows = self._are_rows_wanted(number, self.unfinished)
                pieces[:] = (
                    each
                    for each in pieces
                    if (keeps_rows if each.piece.partition == ROWS else number in lenders)
                )


def _too_large(name: str, size: int) -> str:
    return (
        f"the side data {name!r} takes {size >> 20:,} MB, and a task holds at most "
        f"{SIDE_DATA_BYTES >> 20} MB. Make it one of the job's named inputs, and join in reduce."
    )
