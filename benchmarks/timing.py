"""Run a command, and take its wall time or its memory."""

import os
import shlex
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[1]
_TIMEOUT_SECONDS = 3600
_SAMPLE_SECONDS = 0.01
# The checkout's modules get cached bytecode, as an installed package's have.
_AS_INSTALLED = {"PYTHONPATH": str(ROOT), "PYTHONDONTWRITEBYTECODE": ""}

Command = Sequence[object]


class Failed(Exception):
    """No figure can be given."""


@dataclass(frozen=True)
class Pass:
    """One side's turn: its seconds in all, and for each job that had a command of its own."""

    seconds: float
    each: Mapping[str, float] = field(default_factory=dict)


def run(command: Command, **environment: str) -> str:
    """What the command printed."""
    words = list(map(str, command))
    try:
        done = subprocess.run(
            words,
            env={**os.environ, **_AS_INSTALLED, **environment},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            timeout=_TIMEOUT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Failed(error) from None
    if done.returncode:
        raise Failed(f"{shlex.join(words)}\nended with {done.returncode}:\n{done.stdout[-3000:]}")
    return done.stdout


def start_clock() -> float:
    """Once the disk is quiet, so that nobody is timed for what was written before."""
    os.sync()
    return time.perf_counter()


def timed(command: Command, **environment: str) -> Pass:
    started = start_clock()
    run(command, **environment)
    return Pass(time.perf_counter() - started)


def peak_bytes(command: Command) -> int:
    """Resident in all its processes together. Sampling takes time, so such a run is not timed."""
    peak = 0
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(run, command)
        while wait([running], _SAMPLE_SECONDS).not_done:
            with suppress(psutil.NoSuchProcess):
                processes = psutil.Process().children(recursive=True)
                peak = max(peak, sum(process.memory_info().rss for process in processes))
    running.result()
    return peak


def alternate[Name](sides: Mapping[Name, Callable[[], Pass]], pairs: int) -> dict[Name, list[Pass]]:
    """The sides take turns, so that a machine that slows down slows them all."""
    passes: dict[Name, list[Pass]] = {name: [] for name in sides}
    for _ in range(pairs):
        for name, side in sides.items():
            passes[name].append(side())
            print(f"  {passes[name][-1].seconds:8.2f} s  {name}", flush=True)
    return passes
