"""Check my homework: a student's program or output, against a job's own result."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import luigi

from workflows import terminal
from workflows.checker import submissions, telling
from workflows.checker.submissions import Submitted
from workflows.engines.base import Progress
from workflows.fingerprint import digest
from workflows.memo import remembered
from workflows.programs.files import checker_code, name_of, neighbours
from workflows.programs.model import Choices, Place
from workflows.runs import run
from workflows.runs.options import Option, one_of
from workflows.tasks import program_options
from workflows.tasks.job import JobTask
from workflows.tasks.program_options import existing, identities, jars_of
from workflows.tasks.reference import AnyData, Reference, job_name

if TYPE_CHECKING:
    from workflows.checker.examiner import Examiner
    from workflows.checker.judge import Case, Facts

_EXAMPLES_IN_THE_TERMINAL = 3  # of each kind


class Check(AnyData):
    kind: ClassVar[str]
    prefers_boundary: ClassVar[bool] = False

    job: Any = Option("job", "", job_name, "the job's task name, such as RankOrderUsers")
    data: Any = Option(
        "data", "auto", one_of("auto", "boundary", "generated"), "auto, boundary or generated"
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # Made now, since a worker started by spawn cannot see `--TopN-top 12`.
        self.job_task = self.job_named(self.job)
        is_usual = (
            self.data == "auto" and self.prefers_boundary and (self.scale, self.seed) == (1, 0)
        )
        self.origin, locations = self.choose_data(self.job_task, "usual" if is_usual else self.data)
        self.reference = Reference(self.job_task, locations, self.folder.state / "reference")

    def find(self) -> Submitted:
        raise NotImplementedError

    def how(self) -> object:
        """The options that bear on a verdict."""

    def open_place(self, progress: Progress) -> Place | None:
        return None

    def judge(self, examiner: Examiner, submission: Path, case: Case) -> Facts:
        raise NotImplementedError

    @cached_property
    def name(self) -> str:
        return f"{self.job_task.job_class.result_name()}-{self.kind}"

    @property
    def record_name(self) -> str:
        """Checking one student leaves the class's table as it is."""
        return f"check/{self.name}{'' if _submitted(self)[0].is_class else '-one'}"

    def job_tasks(self) -> list[JobTask]:
        return [self.job_task]

    def references(self) -> list[Reference]:
        return [self.reference]

    def output(self) -> luigi.LocalTarget:
        return luigi.LocalTarget(self.folder.path / "report.html", format=luigi.format.UTF8)

    def ingredients(self) -> dict[str, str]:
        found, files = _submitted(self)
        return {
            "submissions": digest(list(map(str, found.paths)), files),
            "basis": self.basis(),
            "code": checker_code(),
        }

    def basis(self) -> str:
        return digest(self.reference.basis(), self.how())

    def say_engine(self, this_run: run.Run) -> None:
        """What a check runs on is no choice of the user's. Its data is."""
        scale = f" (--scale {self.scale:g} --seed {self.seed})" * (self.origin == "generated")
        terminal.say(f"Checking {self.job} on the {self.origin} data{scale}.")

    def announce(self) -> None:
        """Whatever happens from here on, the earlier verdicts do not look current."""
        super().announce()
        self.folder.set_aside(self.record_name)

    def make(self, progress: Progress) -> None:
        found, files = _submitted(self)
        table = f"checks/{self.name}.csv" if found.is_class else None
        with self.folder.scratch() as scratch:
            verdicts = list(self._verdicts(found, scratch, progress))
            facts = {
                "task": self.title,
                "job": self.job,
                "parameters": self.job_task.request.job.parameters(),
                "data": self.origin,
                "expected_lines": self.reference.lines,
                "csv": table,
                "complaint": telling.complaint(self.job, verdicts),
                "verdicts": verdicts,
            }
            made = {table: telling.write_csv(facts, scratch / "verdicts.csv")} if table else {}
            about = files | identities(*self.reference.data_files())
            self.folder.publish(self.record_name, self.new_record(about=about, facts=facts), made)
        if table:
            terminal.say(f"Verdicts: {terminal.near(self.folder.path / table)}")
        self.finish()

    def _verdicts(self, found: Submitted, scratch: Path, progress: Progress) -> Iterator[Facts]:
        from workflows.checker.examiner import Examiner
        from workflows.checker.of_job import case_of

        place = self.open_place(progress)
        case = case_of(self.reference.right_answer(), scratch / "input" if place else None)
        examiner = Examiner(self.folder, scratch, self.force, place)
        examples = 0 if found.is_class else _EXAMPLES_IN_THE_TERMINAL
        with examiner.side_by_side(
            lambda each: self.judge(examiner, each, case), found.paths
        ) as made:
            for path, verdict in zip(found.paths, made, strict=True):
                named = {"submission": name_of(path), **verdict}
                terminal.say(telling.describe(named, examples))
                yield named


class CheckOutput(Check):
    """Compare output that you already have with a job's own result. Needs no cluster."""

    kind = "output"

    answer: Any = Option(
        "answer", "", existing, "a file, a Hadoop output folder, or a folder of submissions"
    )

    def find(self) -> Submitted:
        return submissions.find_answers(Path(self.answer))

    def judge(self, examiner: Examiner, submission: Path, case: Case) -> Facts:
        return examiner.answer(submission, self.job, case, self.basis())


class CheckJar(Check):
    """Run a Java, streaming or mrjob program, and compare its output with a job's own result."""

    kind = "jar"
    prefers_boundary = True

    jar: Any = Option("jar", "", existing, "a jar, sources, scripts, or a folder of submissions")
    main_class: Any = program_options.main_class()
    args: Any = program_options.args()
    libjars: Any = program_options.libjars()
    time_limit: Any = program_options.time_limit(600)
    run_in: Any = program_options.run_in()

    def find(self) -> Submitted:
        return submissions.find_programs(Path(self.jar))

    def how(self) -> object:
        beside = identities(*jars_of(self.libjars), *self._neighbours())
        return self.main_class, self.args, self.run_in, beside

    def _neighbours(self) -> list[Path]:
        return neighbours(Path(self.jar))

    def open_place(self, progress: Progress) -> Place:
        from workflows.programs.places import open_place

        return open_place(self.run_in, self.hdfs_home, progress)

    def judge(self, examiner: Examiner, submission: Path, case: Case) -> Facts:
        choices = Choices((self.job,), self.main_class, self.args, jars_of(self.libjars))
        how = self.time_limit, self.basis(), self._neighbours()
        return examiner.program(submission, choices, [case], *how)[0]


@remembered
def _submitted(task: Check) -> tuple[Submitted, dict[str, list[int] | None]]:
    """As they were when the run began, so that work edited while it is checked is checked again."""
    found = task.find()
    return found, identities(*found.paths)


@Check.event_handler(luigi.Event.DEPENDENCY_PRESENT)
def _found_right(task: Check) -> None:
    for verdict in task.folder.record(task.record_name).facts["verdicts"]:
        terminal.say(telling.describe(verdict, 0))
