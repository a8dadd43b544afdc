"""Serve Luigi's central scheduler and its web page, to this machine only."""

import argparse
import os
from pathlib import Path
from typing import Any

import luigi

from workflows.cli.options import WHOLE_LAB
from workflows.errors import LabError
from workflows.terminal import as_typed, say

_ADDRESS = "127.0.0.1"  # luigid asks for no password


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--port", type=int, help="default: scheduler_port under [core] in luigi.cfg, or 8082"
    )


def run(arguments: argparse.Namespace) -> int:
    from luigi import server
    from tornado.ioloop import IOLoop

    configured: Any = luigi.interface.core().scheduler_port
    port = configured if arguments.port is None else arguments.port
    if not 0 < port < 2**16:
        raise LabError(f"--port cannot be {port}: it must be between 1 and 65535")
    home = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
    folder = home / "hadoop-lab" / f"scheduler-{port}"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    _configure(folder)
    url = f"http://{_ADDRESS}:{port}"
    command = ["luigi", "--module", arguments.module, WHOLE_LAB, "--scheduler-url", url]
    welcome = (
        f"The scheduler is at {url}, and its task history at {url}/history\n"
        f"Its files are in {folder}\n"
        f"To run through it: {as_typed(command)}\n"
        "Ctrl-C stops it."
    )
    IOLoop.current().add_callback(say, welcome)  # once it listens
    try:
        server.run(port, _ADDRESS)
    except OSError as error:
        raise LabError(
            f"Cannot serve {url}: {error}. If the compose cluster is up, its scheduler may be "
            "there already; else choose another --port."
        ) from None
    return 0


def _configure(folder: Path) -> None:
    """What luigi.cfg sets stays."""
    config = luigi.configuration.get_config()
    for section, option, value in (
        ("scheduler", "state_path", str(folder / "state.pickle")),
        ("scheduler", "record_task_history", "true"),
        ("scheduler", "stable_done_cooldown_secs", "0"),  # or a quick second run is refused
        ("scheduler", "remove_delay", "604800"),  # a run's graph stays for a week
        ("task_history", "db_connection", f"sqlite:///{folder / 'history.db'}"),
    ):
        if not config.has_option(section, option):
            config.set(section, option, value.replace("%", "%%"))
