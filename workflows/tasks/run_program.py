"""Run a user's own Java, streaming or mrjob program, and put it in the report."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import luigi

from workflows import cluster, inputs, terminal
from workflows.checker import telling
from workflows.cluster.model import plain_name
from workflows.engines.base import Progress
from workflows.errors import LabError
from workflows.fingerprint import digest
from workflows.memo import remembered
from workflows.programs.files import checker_code, contents, neighbours, stem_of
from workflows.programs.model import Choices, Input, Trial
from workflows.programs.outcome import NoAnswer
from workflows.report import notes
from workflows.runs.options import Option, text
from workflows.storage.folder import Record
from workflows.tasks import program_options
from workflows.tasks.data import DataTask
from workflows.tasks.job import JobTask
from workflows.tasks.program_options import existing, jars_of
from workflows.tasks.reference import (
    AnyData,
    Reference,
    data_of,
    job_name,
    know_the_course,
    known_datasets,
)
from workflows.unseen import printable

if TYPE_CHECKING:
    from workflows.checker.judge import Case


def _name(value: Any) -> str:
    if value and not re.fullmatch(r"\w[\w.-]*", text(value)):
        raise ValueError("it names a folder, so use letters, digits, dots and hyphens")
    return text(value)


def _optional(read: Callable[[Any], str]) -> Callable[[Any], str]:
    return lambda value: read(value) if text(value) else ""


def _input(value: Any) -> str:
    if value and not os.path.lexists(value):
        know_the_course(str(value), known_datasets())
    return text(value)


class RunProgram(AnyData):
    """Run your own Java, streaming or mrjob program, and put it in the report."""

    program: Any = Option("program", "", existing, "a jar, sources, a project, or scripts")
    input: Any = Option("input", "", _input, "files, folders or globs, or a data set's name")
    name: Any = Option("name", "", _name, "of its folder under results/; else the program's")
    notes: Any = Option("notes", "", _optional(existing), "a Markdown file, for the report")
    job: Any = Option("job", "", _optional(job_name), "a job whose verdict to add")
    main_class: Any = program_options.main_class()
    args: Any = program_options.args()
    libjars: Any = program_options.libjars()
    time_limit: Any = program_options.time_limit(86_400)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.label: str = self.name or re.sub(r"[^\w.-]+", "-", stem_of(Path(self.program)))
        self.dataset = None if os.path.lexists(self.input) else known_datasets().get(self.input)
        self.reference: Reference | None = None
        if self.job:
            job = self.job_named(self.job)
            self.origin, locations = self.choose_data(
                job, "auto" if self.dataset else "usual", "" if self.dataset else self.input
            )
            self.reference = Reference(job, locations, self._own_folder)
        elif not self.input:
            raise LabError("RunProgram needs --input: files, a folder, or a data set's name")

    @property
    def title(self) -> str:
        return f"RunProgram {self.label}"

    @property
    def record_name(self) -> str:
        return f"program/{self.label}"

    @property
    def _own_folder(self) -> Path:
        """For its data and its right answer, which then replace none of a job's."""
        return self.folder.state / "references" / digest(self.label)

    def job_tasks(self) -> list[JobTask]:
        return [self.reference.job] if self.reference else []

    def references(self) -> list[Reference]:
        return [self.reference] if self.reference else []

    def _source(self) -> DataTask | None:
        if self.reference or not self.dataset:
            return None
        source = self.source_of(self.dataset, getattr(self, self.dataset.option))
        moved: DataTask = source.clone(output_dir=self._own_folder)
        return moved

    def requires(self) -> list[luigi.Task]:
        return [*super().requires(), *filter(None, [self._source()])]

    @property
    def _home(self) -> str:
        """Its folder in HDFS. Nothing, if it runs on this machine."""
        if not self.chosen_engine.uses_hdfs:
            return ""
        name = self.label if self.label == plain_name(self.label) else digest(self.label)
        return f"{self.hdfs_home()}/programs/{name}"

    def output(self) -> luigi.Target:
        if not self._home:
            return luigi.LocalTarget(self.folder.path / "results" / self.label)
        from workflows.storage.target import PartsTarget

        return PartsTarget(f"{self._home}/output", lambda: cluster.connect().hdfs)

    @remembered
    def _located(self) -> list[inputs.Located]:
        return inputs.locate(self.input, self.chosen_engine.uses_hdfs, self.folder)

    @remembered
    def ingredients(self) -> dict[str, str]:
        path, source = Path(self.program), self._source()
        if self.reference:
            data: object = self.reference.basis()
        elif source:
            data = source.ingredients()
        else:
            data = [(each.source.name, each.short_name, each.identity) for each in self._located()]
        return {
            "program": digest(
                list(map(contents, [path, *neighbours(path), *jars_of(self.libjars)]))
            ),
            "input": digest(data),
            "options": digest(self.main_class, self.args, self.job),
            "engine": self.chosen_engine.name,
            "code": checker_code(),
        }

    def _notes(self) -> dict[str, str]:
        return {"text": notes.read(Path(self.notes)) if self.notes else ""}

    def why_due(self) -> str:
        """New notes need a new report, and no new run."""
        if reason := super().why_due():
            return reason
        return "notes changed" * (self.folder.record(f"notes/{self.label}").facts != self._notes())

    def announce(self) -> None:
        """Whatever happens from here on, no output of other inputs stays where it looks current."""
        super().announce()
        if self.why_not_made():
            self.folder.set_aside(self.record_name)

    def make(self, progress: Progress) -> None:
        if self.why_not_made():
            with self.folder.scratch() as scratch:
                try:
                    self._run(scratch, progress)
                except NoAnswer as error:
                    raise LabError(
                        f"{self.label}: {error.verdict}\n{printable(str(error))}"
                    ) from None
        self.folder.publish(f"notes/{self.label}", Record(facts=self._notes()))
        self.finish()

    def _run(self, scratch: Path, progress: Progress) -> None:
        from workflows.checker.judge import facts_of
        from workflows.programs.finding import read_program
        from workflows.programs.places import place_for_own
        from workflows.programs.python_program import left_out
        from workflows.programs.running import part_facts, run_once

        path = Path(self.program)
        choices = Choices((self.job, self.label), self.main_class, self.args, jars_of(self.libjars))
        program = read_program(path, choices, scratch, neighbours(path))
        if program.remark:
            terminal.say(program.remark)
        if program.kind == "streaming" and (others := left_out(path)):
            terminal.say(
                f"Only {path.name} runs. To run it with {' and '.join(others)}, "
                "give their folder as --program."
            )
        given, case = self._given(scratch / "input")
        place = place_for_own(program, self._home, progress)
        trial = Trial(self.label, self.time_limit, splits=bool(case))
        outcome, facts = run_once(program, given, place, trial, scratch / "output", self._home)
        made = {f"results/{self.label}/{part.name}": part for part in outcome.parts}
        facts |= {"name": self.label, "parts": [part_facts(made[name], name) for name in made]}
        if case:
            verdict = facts_of(case.verdict_on(outcome.parts, scratch, program.kind))
            facts["verdict"] = verdict | {
                "submission": self.label,
                "job": self.job,
                "data": self.origin,
            }
        in_hdfs = {
            each: cluster.connect().hdfs.identity(each) for each in [facts["hdfs_path"]] if each
        }
        self.folder.remove(f"outdated/{self.record_name}")
        self.folder.publish(self.record_name, self.new_record(facts=facts, in_hdfs=in_hdfs), made)

    def _given(self, folder: Path) -> tuple[Input, Case | None]:
        from workflows.checker.data import input_from, input_of
        from workflows.checker.of_job import case_of

        if self.reference:
            case = case_of(self.reference.right_answer(), folder)
            return case.given, case
        if source := self._source():
            return input_of([data_of(source)], folder), None
        return input_from(self._located(), folder), None

    def summarise(self, asked: set[str]) -> None:
        if facts := self.folder.record(self.record_name).facts:
            lines = sum(part["lines"] for part in facts["parts"])
            results = terminal.near(self.folder.path / "results" / self.label)
            terminal.say(f"Results: {results} ({lines:,} line{'s' * (lines != 1)})")
            if "verdict" in facts:
                terminal.say(telling.describe(facts["verdict"], 3))
        super().summarise(asked)
