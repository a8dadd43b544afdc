"""From an answer or a program to its verdict."""

import dataclasses
import json
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from workflows.checker.compare import compare
from workflows.checker.shape import Shape
from workflows.checker.submissions import parts_of
from workflows.checker.verdict import Example, Verdict
from workflows.programs.model import Bench, Build, Input, Place, Program, Trial
from workflows.programs.outcome import NoAnswer

_SHOWN_CHARACTERS = 400
_NEEDS_ITS_COMBINER = (
    "With its combiner off, it goes wrong. Hadoop may run a combiner any number of times, or never."
)
_CUTS_AT_WIDE_SPACES = (
    "An expected line holds a wide or non-breaking space. Python's split() cuts text there too, "
    "and Java's StringTokenizer does not."
)
_OTHER_SPACE = re.compile(r"[^\S\x00-\x7f]")

Facts = dict[str, Any]  # a Verdict, as run.json has it


@dataclass(frozen=True)
class Case:
    """An input, and what the answer must be."""

    shape: Shape
    given: Input
    trace: Callable[[Sequence[Example]], None] = lambda examples: None

    def verdict_on(self, parts: Sequence[Path], scratch: Path, kind: str = "") -> Verdict:
        verdict = compare(self.shape, parts, scratch)
        if verdict.verdict == "wrong" and kind == "mrjob" and (plain := _unquoted(parts, scratch)):
            if self.shape.order == "keys":  # Hadoop sorted them as JSON, where 你 is \u4f60
                plain = [part.rename(part.with_name(f"joined-{part.name}")) for part in plain]
            verdict = compare(self.shape, plain, scratch)
        missed = (each.expected or "" for each in verdict.examples if each.kind == "missing")
        if kind in ("streaming", "mrjob") and any(map(_OTHER_SPACE.search, missed)):
            verdict.remarks.append(_CUTS_AT_WIDE_SPACES)
        self.trace(verdict.examples)
        return verdict


def judge_answer(answer: Path, job: str, case: Case, scratch: Path) -> Facts:
    try:
        with _folder_in(scratch) as folder:
            return facts_of(case.verdict_on(parts_of(answer, job, folder), folder))
    except NoAnswer as error:
        return no_answer(error)


def judge_program(
    program: Program, cases: Sequence[Case], place: Place, trial: Trial, scratch: Path
) -> list[Facts]:
    """A verdict for each case."""
    remarks = [program.remark] if program.remark else []
    verdicts = []
    with place.bench(max(case.given.size for case in cases)) as bench:
        try:
            build = program.build(bench)
        except NoAnswer as error:
            return [no_answer(error, remarks) for _ in cases]
        for case in cases:
            try:
                verdict = _try(program, build, bench, case, trial, scratch)
                verdicts.append(facts_of(verdict) | {"remarks": remarks + verdict.remarks})
            except NoAnswer as error:
                verdicts.append(no_answer(error, remarks))
    return verdicts


def _try(
    program: Program, build: Build, bench: Bench, case: Case, trial: Trial, scratch: Path
) -> Verdict:
    with _folder_in(scratch) as folder:
        outcome = bench.run(build, case.given, trial, folder / "output")
        verdict = case.verdict_on(outcome.parts, folder, program.kind)
    if verdict.verdict == "right" and outcome.has_combiner and trial.combines:
        try:
            again = _try(program, build, bench, case, trial._replace(combines=False), scratch)
        except NoAnswer as error:
            again = Verdict(error.verdict)
        verdict.remarks += [_NEEDS_ITS_COMBINER] * (again.verdict != "right")
    return verdict


def _unquoted(parts: Sequence[Path], scratch: Path) -> list[Path]:
    """mrjob writes keys and values as JSON, unless it is told otherwise. Empty if it was."""

    def fields(value: Any) -> Iterator[str]:
        if isinstance(value, list):
            yield from (field for item in value for field in fields(item))
        elif value is not None:
            yield value if isinstance(value, str) else json.dumps(value)

    folder = Path(tempfile.mkdtemp(dir=scratch))
    try:
        for part in parts:
            with part.open("rb") as lines, (folder / part.name).open("wb") as plain:
                for line in lines:
                    values = [json.loads(field) for field in line.rstrip().split(b"\t")]
                    plain.write("\t".join(fields(values)).encode() + b"\n")
    except ValueError, RecursionError:
        return []
    return [folder / part.name for part in parts]


@contextmanager
def _folder_in(scratch: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        yield Path(folder)


def no_answer(error: NoAnswer, remarks: Sequence[str] = ()) -> Facts:
    return facts_of(Verdict(error.verdict, str(error), remarks=list(remarks)))


def facts_of(verdict: Verdict) -> Facts:
    return dataclasses.asdict(verdict, dict_factory=_shortened)


def _shortened(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {
        name: f"{value[:_SHOWN_CHARACTERS]}…"
        if isinstance(value, str) and name != "message" and len(value) > _SHOWN_CHARACTERS
        else value
        for name, value in fields
    }
