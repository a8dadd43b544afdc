"""Shipped as `sitecustomize.py`, so that any task that dies leaves its traceback in HDFS.

Hadoop tells the client only that "subprocess failed with code 1", and logs may be out of reach.
"""

import os
import sys
import traceback
from types import TracebackType


def _leave_note(kind: type[BaseException], error: BaseException, at: TracebackType | None) -> None:
    sys.__excepthook__(kind, error, at)
    from hdfs_native import Client  # not labjobs: importing it may be what failed

    path = f"{os.environ['LAB_CRASH_NOTES']}/{os.environ['mapreduce_task_attempt_id']}"  # noqa: SIM112
    with Client(os.environ["fs_defaultFS"]).create(path) as note:  # noqa: SIM112
        note.write("".join(traceback.format_exception(error)).encode(errors="backslashreplace"))


if "LAB_CRASH_NOTES" in os.environ:
    sys.excepthook = _leave_note
