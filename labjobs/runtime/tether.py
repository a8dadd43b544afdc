"""Tie a pool's worker process to its parent."""

import os
import signal
import threading
from multiprocessing.connection import Connection

import labjobs.runtime.disk  # noqa: F401  # loaded while the parent is still planning


def tether(lifeline: Connection) -> None:
    """End at once when the parent's end of `lifeline` closes, as it does even after `kill -9`."""

    def wait() -> None:
        try:
            lifeline.recv()
        finally:
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent
    threading.Thread(target=wait, daemon=True).start()
