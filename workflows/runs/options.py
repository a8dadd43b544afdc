"""The options that all tasks share, and Luigi parameters that fail with a clear message."""

import argparse
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import luigi
from luigi.cmdline_parser import CmdlineParser

from labjobs.sizes import parse_size
from workflows.config import SECTION
from workflows.engines.choice import AUTO, ENGINES
from workflows.errors import LabError


class _Given(str):
    """Luigi takes an empty value for none, and would silently use the default in its place."""

    def __bool__(self) -> bool:
        return True


class Option(luigi.Parameter):
    """A parameter whose value, from the command line, luigi.cfg or Python, goes through `read`."""

    def __init__(
        self, name: str, default: Any, read: Callable[[Any], Any], help: str, shared: bool = False
    ) -> None:
        where: Any = {"section": SECTION, "name": name} if shared else None
        description = f"{help} (default: {default!r})".replace("%", "%%")
        super().__init__(default, description=description, config_path=where, positional=False)
        self.name = name
        self.flag = "--" + name.replace("_", "-")
        self.default = default
        self.help = help
        self.read = read

    def is_set_for(self, task: str) -> bool:
        """Whether it is given as `--<task>-<name>`, or under `[<task>]` in luigi.cfg."""
        command_line = CmdlineParser.get_instance()
        given = command_line and getattr(command_line.known_args, f"{task}_{self.name}", None)
        return bool(given) or luigi.configuration.get_config().has_option(task, self.name)

    def normalize(self, value: Any) -> Any:
        try:
            return self.read(value)
        except (ValueError, OverflowError) as error:
            raise LabError(f"{self.flag} cannot be {str(value)!r}: {error}") from None

    def parse(self, text: str) -> Any:
        return _Given() if text == "" else text

    def _parser_kwargs(self, param_name: str, task_name: str | None = None) -> dict[str, Any]:  # type: ignore[override]
        settings = {**super()._parser_kwargs(param_name, task_name), "type": _Given}
        switch = {"nargs": argparse.OPTIONAL, "const": "true"} if self.read is truth else {}
        return settings | switch

    def _warn_on_wrong_param_type(self, param_name: str, param_value: Any) -> None:
        """`read` has given it its type."""


def text(value: Any) -> str:
    plain = "".join(str(value))  # never a _Given
    plain.encode()
    return plain


def integer(value: Any) -> int:
    try:
        number = int(str(value))
    except ValueError:
        raise ValueError("it must be a whole number") from None
    if not -(2**63) <= number < 2**63:
        raise ValueError("it must fit 64 bits")
    return number


def real(value: Any) -> float:
    try:
        return float(value)
    except ValueError:
        raise ValueError("it must be a number") from None


def truth(value: Any) -> bool:
    return one_of("true", "false")(str(value).lower()) == "true"


READERS: dict[type, Callable[[Any], Any]] = {str: text, int: integer, float: real, bool: truth}


def one_of(*choices: str) -> Callable[[Any], str]:
    def read(value: Any) -> str:
        if value not in choices:
            raise ValueError(f"it must be one of {', '.join(choices)}")
        return text(value)

    return read


def _between(low: float, high: float, rule: str) -> Callable[[Any], float]:
    def read(value: Any) -> float:
        if not low <= real(value) <= high:
            raise ValueError(f"it must be {rule}")
        return float(value)

    return read


def _size(value: Any) -> str:
    if text(value):
        parse_size(text(value))
    return text(value)


def _folder(value: Any) -> str:
    """Absolute, or a central scheduler would take two users' `output` for the same."""
    if not text(value):
        raise ValueError("it must name a folder")
    return str(Path(value).expanduser().resolve())


_SHARED: dict[str, tuple[Any, Callable[[Any], Any], str]] = {
    "output_dir": ("output", _folder, "folder for all that a run writes on this machine"),
    "engine": (AUTO, one_of(AUTO, *ENGINES), "auto, local (embedded) or hadoop"),
    "scale": (
        1.0,
        _between(math.ulp(0), 10_000, "above 0 and at most 10,000"),
        "rows in each generated file, as a share of the lab's",
    ),
    "seed": (0, integer, "seed of the generated data"),
    "encoding": ("", text, "of your own data; recognised for each file if not given"),
    "max_bad_rows": (
        0.01,
        _between(0, 1, "a share between 0 and 1"),
        "share of a data set's rows that may be rejected before the run fails",
    ),
    "max_download": ("", _size, "on Hadoop, a larger result stays in HDFS only, such as 1GB"),
    "force": (False, truth, "run the jobs again though they are current"),
    "language": ("en", one_of("en", "zh"), "of the report: en or zh"),
    "author": ("", text, "name and student number, for the report"),
}


def shared(name: str) -> Any:
    """One of the options that `[lab]` in luigi.cfg sets for all tasks."""
    return Option(name, *_SHARED[name], shared=True)


def own_data(dataset: str) -> Any:
    about = f"your own {dataset} data: files, folders or globs, separated by commas"
    return Option(dataset, "", lambda value: "".join(str(value)), about, shared=True)
