"""Mark a class: every student's programs, for every exercise."""

import json
import zlib
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import luigi

from workflows import terminal
from workflows.checker.exercises import CaseEntry, Exercise, read_exercises
from workflows.checker.handed_in import students_in
from workflows.engines.base import Progress
from workflows.errors import LabError
from workflows.fingerprint import digest
from workflows.memo import remembered
from workflows.programs.files import checker_code
from workflows.runs import run
from workflows.runs.options import Option, text, truth
from workflows.tasks import program_options
from workflows.tasks.job import JobTask
from workflows.tasks.program_options import existing, identities
from workflows.tasks.reference import Judging, Reference
from workflows.unseen import printable

if TYPE_CHECKING:
    from workflows.checker.judge import Facts
    from workflows.checker.of_job import RightAnswer

_CSV = "marks.csv"
_SCALE = 0.001  # of generated data, unless an exercise has its own


class Mark(Judging):
    """Run and mark a class's programs, and write marks.csv and a page for each student."""

    record_name = "marks"

    exercises: Any = Option("exercises", "", existing, "a TOML file with a table for each exercise")
    handed_in: Any = Option("handed_in", "", existing, "a folder of students, or one student's")
    student: Any = Option("student", "", text, "mark only this one, and keep the others' marks")
    gradescope: Any = Option("gradescope", False, truth, "also write results.json for Gradescope")
    time_limit: Any = program_options.time_limit(120)
    run_in: Any = program_options.run_in()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._read()  # a mistake in the file ends the run before it starts

    @remembered
    def _read(self) -> tuple[list[Exercise], dict[str, Path], list[str]]:
        """The exercises, the students who are to be marked, and the files that are nobody's."""
        exercises = read_exercises(Path(self.exercises))
        students, ignored = students_in(Path(self.handed_in), [each.name for each in exercises])
        if self.student and self.student not in students:
            raise LabError(f"{self.handed_in} has no student {self.student}: {', '.join(students)}")
        return (
            exercises,
            {self.student: students[self.student]} if self.student else students,
            ignored,
        )

    def _entries(self) -> list[CaseEntry]:
        return [entry for exercise in self._read()[0] for entry in exercise.cases]

    @remembered
    def _reference(self, entry: CaseEntry, student: str) -> Reference:
        given = entry.settings
        seed = zlib.crc32(student.encode(errors="replace")) if given.get("per_student") else 0
        is_generated = given.get("per_student") or "scale" in given
        own = given.get("input", {})
        files = (
            {k: str(entry.path(v)) for k, v in own.items()}
            if isinstance(own, dict)
            else str(entry.path(own))
        )
        size = {"scale": given.get("scale", _SCALE), "seed": self.seed + seed}
        try:
            job = self.job_named(given["job"], given.get("parameters", {}), **size)
            _, locations = self.choose_data(job, "generated" if is_generated else "usual", files)
        except LabError as error:
            raise LabError(f"{entry.where}: {error}") from None
        name = digest(entry.exercise, entry.name, seed)
        return Reference(job, locations, self.folder.state / "references" / name)

    def references(self) -> list[Reference]:
        with_jobs = (entry for entry in self._entries() if "job" in entry.settings)
        return [
            self._reference(entry, student)
            for entry in with_jobs
            for student in (self._read()[1] if entry.settings.get("per_student") else [""])
        ]

    def job_tasks(self) -> list[JobTask]:
        return []

    def output(self) -> luigi.LocalTarget:
        return luigi.LocalTarget(self.folder.path / _CSV, format=luigi.format.UTF8)

    @remembered
    def ingredients(self) -> dict[str, str]:
        named = [path for entry in self._entries() for path in entry.paths()]
        return {
            "submissions": digest(list(self._read()[1]), identities(*self._read()[1].values())),
            "exercises": digest([each.settings for each in self._entries()], identities(*named)),
            "right answers": digest([each.basis() for each in self.references()]),
            "options": digest(self.time_limit, self.run_in, self.gradescope, self.language),
            "code": checker_code(),
        }

    def say_engine(self, this_run: run.Run) -> None:
        exercises, students, ignored = self._read()
        names = ", ".join(each.name for each in exercises)
        terminal.say(f"Marking {len(students)} student{'s' * (len(students) > 1)} in {names}.")
        if ignored:
            terminal.say(printable(f"Left out, as no program: {', '.join(ignored)}"))

    def make(self, progress: Progress) -> None:
        from workflows.checker import marks
        from workflows.checker.marking import Marking
        from workflows.programs.places import open_place

        exercises, students, _ = self._read()
        rules = digest([(each.exercise, each.rules, each.points) for each in self._entries()])
        known, is_whole = self._earlier_marks(), False
        with (
            self.folder.scratch() as scratch,
            closing(open_place(self.run_in, self.hdfs_home, progress)) as place,
        ):
            how = self.folder, place, scratch, self.time_limit, self.force
            marking = Marking(exercises, self._right_answer, *how)
            fresh: dict[str, Facts] = {}
            try:
                for name, exercise, mark in marking.mark(students):
                    fresh.setdefault(name, {})[exercise] = mark
                    known[name] = {
                        "path": str(students[name]),
                        "rules": rules,
                        "marks": fresh[name],
                    }
                    if len(fresh[name]) == len(exercises):
                        terminal.say(printable(marks.in_a_line(name, fresh[name])))
                is_whole = True
            finally:  # Ctrl-C keeps the marks so far
                if fresh:
                    table = marks.table_of(exercises, known) | {"csv": _CSV}
                    table["earlier_rules"] = [n for n in known if known[n]["rules"] != rules]
                    self._publish(table, is_whole, scratch)
        terminal.say(f"Programs run: {marking.examiner.judged}. The other verdicts were known.")
        self.finish()

    def _right_answer(self, entry: CaseEntry, student: str) -> tuple[RightAnswer, str]:
        reference = self._reference(entry, student if entry.settings.get("per_student") else "")
        return reference.right_answer(), reference.basis()

    def _earlier_marks(self) -> dict[str, Facts]:
        """Less those of students who have been taken out of the folder that is marked now."""
        earlier = self.folder.record(self.record_name).facts.get("students", [])
        gone = (e for e in earlier if not self.student and not Path(e["path"]).exists())
        dropped = {
            each["name"] for each in gone if Path(each["path"]).parent == Path(self.handed_in)
        }
        return {each["name"]: each for each in earlier if each["name"] not in dropped}

    def _publish(self, table: Facts, is_whole: bool, scratch: Path) -> None:
        from workflows.checker import marks
        from workflows.report.page import feedback_pages

        students = self._read()[1]
        unmarked = sum(each["student"] in students for each in table["undecided"])
        table["complaint"] = f"{unmarked} of the marks could not be given" * bool(unmarked)
        texts = feedback_pages(table, self.folder.path, self.language)
        for student in table["students"] if self.gradescope else ():
            results = json.dumps(marks.for_gradescope(student), ensure_ascii=False, indent=1)
            texts[f"gradescope/{student['name']}/results.json"] = results
            texts |= {"results.json": results} if [student["name"]] == list(students) else {}
        made = {name: scratch / f"page-{number}" for number, name in enumerate(texts)}
        for name, file in made.items():
            file.write_text(texts[name], "utf-8", "backslashreplace", newline="\n")
        made[_CSV] = marks.write_csv(table, scratch / _CSV)
        ingredients = self.ingredients() if is_whole else {"submissions": "not all marked"}
        self.folder.publish(self.record_name, self.new_record(ingredients, facts=table), made)
        for remark in marks.remarks_on(table):
            terminal.say(printable(remark))
        terminal.say(f"Marks: {terminal.near(self.folder.path / _CSV)}")
