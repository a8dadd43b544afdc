"""The instructor's file of exercises."""

import difflib
import math
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from labjobs.arguments import split_arguments
from workflows.checker.rules import STATED, Rules
from workflows.errors import LabError
from workflows.programs.drivers import plain
from workflows.programs.files import decoded, jars_in
from workflows.programs.model import DEFAULT_ARGS, Choices

ANSWERS = ("expected", "solution", "job")

_NUMBER = (int, float)
_KINDS: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("name", *ANSWERS), (str,)),
    **dict.fromkeys(("input", "args", "main_class"), (str, dict)),
    **dict.fromkeys(("points", "scale"), _NUMBER),
    "libjars": (str, list),
    "time_limit": (int,),
    "per_student": (bool,),
    "parameters": (dict,),
}
_KIND_NAMES = {str: "text", dict: "a table", int: "a number", list: "a list", bool: "true or false"}


@dataclass(frozen=True)
class Exercise:
    name: str
    cases: list[CaseEntry]

    @property
    def points(self) -> float:
        return sum(case.points for case in self.cases)


@dataclass(frozen=True, eq=False)
class CaseEntry:
    """One case of an exercise, with what it inherits from it."""

    exercise: str
    name: str  # empty if it is the only one
    settings: Mapping[str, Any]
    folder: Path  # which paths start from
    where: str  # for a message

    @property
    def points(self) -> float:
        points: float = self.settings.get("points", 1)
        return points

    @property
    def rules(self) -> dict[str, Any]:
        return {name: self.settings[name] for name in STATED if name in self.settings}

    def path(self, written: str) -> Path:
        path = self.folder / Path(written).expanduser()
        if not written or not path.exists():
            raise LabError(f"{self.where}: {path} does not exist")
        return path

    def paths(self) -> list[Path]:
        """All that it names."""
        named = [self.settings.get(key) for key in ("input", "expected", "solution", "libjars")]
        return [self.path(each) for value in named for each in _texts(value)]

    def choices(self, student: str, others: tuple[str, ...] | None = None) -> Choices:
        """`main_class` and `args` may be tables, by student."""

        def own(key: str, usual: str) -> str:
            value = self.settings.get(key, usual)
            return str(value.get(student, value.get("*", usual)) if type(value) is dict else value)

        main_class, args = own("main_class", ""), own("args", DEFAULT_ARGS)
        jars = jars_in(map(self.path, _texts(self.settings.get("libjars"))))
        return Choices(
            (self.exercise, self.settings.get("job", "")), main_class, args, jars, others
        )

    def check(self) -> None:
        for key, value in self.settings.items():
            if key not in (*_KINDS, *STATED):
                close = difflib.get_close_matches(key, [*_KINDS, *STATED], 1)
                raise self._error(f"{key} is no setting{f' (is it {close[0]}?)' if close else ''}")
            if key in _KINDS and type(value) not in _KINDS[key]:
                kinds = " or ".join(_KIND_NAMES[kind] for kind in _KINDS[key] if kind is not float)
                raise self._error(f"{key} must be {kinds}")
            is_texts = key in ("input", "args", "main_class", "libjars")
            if is_texts and not all(isinstance(each, str) for each in _texts(value)):
                raise self._error(f"each entry of {key} must be text")
        given = self.settings
        if sum(key in given for key in ANSWERS) != 1:
            raise self._error("it needs exactly one of expected, solution and job")
        if "job" not in given:
            if only_of_jobs := given.keys() & {"per_student", "scale", "parameters"}:
                raise self._error(f"{min(only_of_jobs)} goes only with job")
            if not isinstance(given.get("input"), str):
                raise self._error("it needs an input: a file or a folder")
            Rules().changed(self.rules, self.where)
        if "input" in given and (given.get("per_student") or "scale" in given):
            raise self._error("per_student and scale are for generated data: leave out input")
        if not 0 <= self.points < math.inf or not 1 <= given.get("time_limit", 1) <= 1_000_000:
            raise self._error("points cannot be below 0, and time_limit is from 1 to 1,000,000")
        try:
            list(map(split_arguments, _texts(given.get("args"))))
        except ValueError as error:
            raise self._error(f"args: {error}") from None
        self.paths()

    def _error(self, problem: str) -> LabError:
        return LabError(f"{self.where}: {problem}")


def read_exercises(file: Path) -> list[Exercise]:
    try:
        tables = tomllib.loads(decoded(file.read_bytes()))
    except (tomllib.TOMLDecodeError, OSError) as error:
        raise LabError(f"{file} cannot be read as TOML: {error}") from None
    if not tables or not all(isinstance(table, dict) for table in tables.values()):
        raise LabError(f"{file} must hold only tables, such as [flow], one for each exercise")
    names = [*map(plain, tables), "student", "total", ""]
    if len(set(names)) < len(names):
        raise LabError(f"{file}: each exercise needs a name of its own, and not student or total")
    return [Exercise(name, _cases(name, table, file)) for name, table in tables.items()]


def _cases(exercise: str, table: dict[str, Any], file: Path) -> list[CaseEntry]:
    where, listed = f"{file.name}, [{exercise}]", table.pop("cases", None)
    if listed is None:
        cases = [CaseEntry(exercise, "", table, file.parent, where)]
    elif not (isinstance(listed, list) and listed and all(type(own) is dict for own in listed)):
        raise LabError(f"{where}: each case is a table that starts with [[{exercise}.cases]]")
    else:
        cases = []
        for number, own in enumerate(listed, 1):
            replaced = ANSWERS if own.keys() & ANSWERS else ()
            settings = {key: value for key, value in table.items() if key not in replaced}
            if isinstance(table.get("points"), _NUMBER):  # an equal share, unless it has its own
                settings["points"] = table["points"] / len(listed)
            name = str(own.get("name", number))
            cases.append(
                CaseEntry(exercise, name, settings | own, file.parent, f"{where}, case {name}")
            )
    for case in cases:
        case.check()
    return cases


def _texts(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return list(value.values())
    return value if isinstance(value, list) else [] if value is None else [value]
