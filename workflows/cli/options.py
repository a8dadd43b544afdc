"""Luigi's own options on a command, so that it sees the task that a run would."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from luigi.cmdline_parser import CmdlineParser
from luigi.parameter import ParameterException
from luigi.task_register import TaskClassException

from workflows.errors import LabError

WHOLE_LAB = "RunAllHomework"


def take_luigi_options(parser: argparse.ArgumentParser) -> None:
    """All of them are passed on. Two are declared, for the help and to go before a name."""
    parser.epilog = "It also takes the options of `luigi`, and reads luigi.cfg."
    parser.set_defaults(luigi_options=[])
    for flag, metavar in (("--output-dir", "FOLDER"), ("--engine", "auto|local|hadoop")):
        parser.add_argument(
            flag,
            dest="luigi_options",
            action="append",
            type=f"{flag}={{}}".format,
            metavar=metavar,
            help="as for a run",
        )


@contextmanager
def task_named(name: str, luigi_options: list[str]) -> Iterator[Any]:
    """Options such as `--TopN-top` and `--cluster-user` hold only within the block."""
    try:
        with CmdlineParser.global_instance([name, *luigi_options]) as parser:
            yield parser.get_task_obj()
    except (TaskClassException, ParameterException) as error:
        raise LabError(str(error)) from None
