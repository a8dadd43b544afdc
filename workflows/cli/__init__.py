"""`hadoop-lab`: the everyday commands around a run. Each is a module with `declare` and `run`."""

import argparse
import importlib
import sys
from pathlib import Path

from workflows import __version__, terminal
from workflows.cli import clean, doctor, head, jobs, scheduler, status
from workflows.errors import LabError
from workflows.memo import one_look

_COMMANDS = (jobs, status, head, clean, doctor, scheduler)


def main() -> int:
    parser = _parser()
    arguments, others = parser.parse_known_args()
    if others and "luigi_options" not in arguments:
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    arguments.luigi_options = [*others, *getattr(arguments, "luigi_options", [])]
    try:
        _load(arguments.module)
        with one_look():
            return int(arguments.run(arguments))
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as under `| head`
        sys.stdout = None
        return 0
    except (LabError, OSError) as error:
        terminal.complain(str(error))
        return 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="hadoop-lab",
        description="Everyday commands of the lab.",
        epilog="To run the lab: luigi --module workflows RunAllHomework --local-scheduler",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for command in _COMMANDS:
        name, about = command.__name__.rpartition(".")[2], command.__doc__
        own = commands.add_parser(name, help=about, description=about, allow_abbrev=False)
        own.add_argument("--module", default="workflows", help="the module with your own jobs")
        own.set_defaults(run=command.run)
        command.declare(own)
    return parser


def _load(module: str) -> None:
    sys.path.append(str(Path.cwd()))
    try:
        importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise LabError(
            f"Cannot import --module {module}: {error}. Put its folder on PYTHONPATH."
        ) from None
