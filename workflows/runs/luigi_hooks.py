"""What a run needs of Luigi that Luigi does not offer. None of it touches a run of other tasks."""

import logging
import multiprocessing
import re
import sys
import warnings
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import luigi.retcodes
import luigi.rpc
import luigi.worker

from workflows import terminal
from workflows.config import SECTION
from workflows.errors import LabError
from workflows.runs import run

# Luigi's own defaults log at DEBUG, wait a minute for a scheduler that is down, and refuse a
# second run, which the output folder's lock makes wait.
_CORE = {
    "log_level": "WARNING",
    "rpc_retry_wait": "1",
    "rpc_log_retries": "false",
    "no_lock": "true",
}
# And they exit with 0 after a failure.
_EXIT_STATUS = dict.fromkeys(("task_failed", "missing_data", "scheduling_error", "not_run"), 1)
_EXIT_STATUS["already_running"] = 3

_defaulted: list[str] = []


def expect_run() -> None:
    """Called as one of the lab's tasks is made. What luigi.cfg sets stays."""
    _extend_worker()
    if sys.platform == "linux" and not multiprocessing.get_start_method(allow_none=True):
        # Under Python's default, Luigi's workers lose their options, and each run starts a helper.
        multiprocessing.set_start_method("fork")
    if not _defaulted:
        config = luigi.configuration.get_config()
        _defaulted.extend(option for option in _CORE if not config.has_option("core", option))
        for option in _defaulted:
            config.set("core", option, _CORE[option])


def join_run() -> None:
    """Called as Luigi meets one of the lab's tasks, which may lie deep in someone else's graph."""
    current = run.current()
    if current and current.is_first("joined"):
        current.callback(_restore_defaults)
        codes = luigi.retcodes.retcode()  # the same object that `luigi` has made already
        for name, status in _EXIT_STATUS.items():
            if not getattr(codes, name) and not _is_set("retcode", name):
                setattr(codes, name, status)


def _is_set(section: str, option: str) -> bool:
    return bool(luigi.configuration.get_config().has_option(section, option))


def _restore_defaults() -> None:
    while _defaulted:
        luigi.configuration.get_config().remove_option("core", _defaulted.pop())


def install() -> None:
    """Luigi has no event for the start or the end of a run, so its worker's `with` is extended."""
    worker_class: Any = luigi.worker.Worker
    enter, leave = worker_class.__enter__, worker_class.__exit__

    def entering(worker: Any) -> Any:
        worker.lab_run = run.running()
        worker.lab_run.__enter__()
        return enter(worker)

    def leaving(worker: Any, *error: Any) -> None:
        try:
            leave(worker, *error)
            _give_back_tasks(worker)
        finally:
            worker.lab_run.__exit__(*error)

    worker_class.__enter__, worker_class.__exit__ = entering, leaving


def _give_back_tasks(worker: Any) -> None:
    """After Ctrl-C, luigid would keep a running task from the next run for two minutes."""
    for task_id, process in worker._running_tasks.items():
        if _is_ours(process.task):
            with suppress(luigi.rpc.RPCError):
                worker._add_task(worker=worker._id, task_id=task_id, status="FAILED", runnable=None)


@cache
def _extend_worker() -> None:
    worker_class: Any = luigi.worker.Worker
    create = worker_class._create_task_process

    def creating(worker: Any, task: luigi.Task) -> Any:
        process = create(worker, task)
        if _is_ours(task) and process.use_multiprocessing and not _can_fork():
            process.use_multiprocessing = False  # each of them uses all cores anyway
        return process

    worker_class._create_task_process = creating
    logging.getLogger("luigi-interface").addFilter(_without_needless_tracebacks)
    logging.getLogger("mrjob").addHandler(logging.NullHandler())
    warnings.filterwarnings("ignore", rf"The use of the configuration \[{SECTION}\]")
    warnings.filterwarnings("ignore", "The configuration contains the parameter 'rpc_")


def _can_fork() -> bool:
    """A spawned worker would lack the run's jobs and options. A forked one hangs in Polars, if
    Polars has started its threads here.
    """
    threads = list(Path("/proc/self/task").glob("*/comm"))
    for thread in threads:
        with suppress(OSError):  # it has ended
            if re.match("polars-[0-9]|async-executor|tokio", thread.read_text()):
                return False
    return bool(threads) and multiprocessing.get_start_method() == "fork"


def _is_ours(task: object) -> bool:
    return hasattr(type(task), "why_due")


def _without_needless_tracebacks(record: logging.LogRecord) -> bool:
    error = record.exc_info[1] if record.exc_info else None
    if isinstance(error, luigi.rpc.RPCError):
        terminal.complain(
            f"luigid does not answer. {error}. Start it (`hadoop-lab scheduler`, or `docker "
            "compose up --wait`), or add --local-scheduler."
        )
    elif isinstance(error, LabError) and record.msg.startswith("Uncaught"):
        terminal.complain(str(error))
    elif isinstance(error, OSError):  # `run.failed` reports those of the lab's own tasks
        return not any(map(_is_ours, record.args or ()))
    return not isinstance(error, LabError | luigi.rpc.RPCError)
