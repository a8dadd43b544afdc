"""The processes of a run: each is fed and read through pipes, and none outlives the run."""

import re
import subprocess
import sys
import threading
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import IO, Self

from labjobs.datasets.lines import unify_line_ends
from workflows.errors import LabError

MOST_LINE_BYTES = 256 << 20
_BLOCK_BYTES = 1 << 20
_SHOWN_LINES = 25
_SHOWN_LINE_BYTES = 2000
_COUNTER = re.compile(r"reporter:counter:([^,]*),([^,]*),\s*(-?[0-9]+)")

Counts = Counter[tuple[str, str]]  # by group and name


class Processes:
    """Leaving the `with` block, or setting `stop`, kills all that still run."""

    def __init__(self, stop: threading.Event) -> None:
        self._stop = stop
        self._starting = threading.Lock()
        self._ended = threading.Event()

    def __enter__(self) -> Self:
        self._watcher = subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name("end_with_parent.py"))],
            stdin=subprocess.PIPE,
            bufsize=0,
            process_group=None if sys.platform == "win32" else 0,
        )
        threading.Thread(target=self._await_stop, daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        self.kill()

    def _await_stop(self) -> None:
        while not self._ended.wait(0.05):
            if self._stop.is_set():
                self.kill()

    def kill(self) -> None:
        with self._starting:
            if not self._ended.is_set():
                self._ended.set()
                self._watcher.communicate()

    def check(self) -> None:
        if self._ended.is_set() or self._stop.is_set():
            raise LabError("It was stopped before it had finished.")

    def pipe(
        self,
        role: str,
        command: Sequence[str],
        blocks: Iterable[bytes],
        folder: Path,
        environment: Mapping[str, str],
        counts: Counts,
    ) -> Iterator[bytes]:
        """What the command prints when it reads the blocks, as blocks of whole lines."""
        process = self._start(role, command, folder, environment)
        assert process.stdin and process.stdout and process.stderr
        helpers = ThreadPoolExecutor(2)
        feeding = helpers.submit(_feed, process.stdin, blocks)
        listening = helpers.submit(_listen, process.stderr, counts)
        helpers.shutdown(wait=False)
        try:
            with process.stdout:
                yield from _whole_lines(process.stdout, role)
            status = process.wait()
        finally:
            process.kill()
            process.wait()
        self.check()
        feeding.result()
        said = listening.result()
        if status:
            raise LabError(f"{role} ended with status {status}:\n{said}".removesuffix(":\n"))

    def _start(
        self, role: str, command: Sequence[str], folder: Path, environment: Mapping[str, str]
    ) -> subprocess.Popen[bytes]:
        program, *arguments = command
        with self._starting:
            self.check()
            try:
                process = subprocess.Popen(
                    [folder / program if (folder / program).is_file() else program, *arguments],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    cwd=folder,
                    env=environment,
                    process_group=None if sys.platform == "win32" else self._watcher.pid,
                )
            except OSError as error:
                raise LabError(f"{role} cannot start {program}: {error.strerror}") from None
            assert self._watcher.stdin
            self._watcher.stdin.write(b"%d\n" % process.pid)
        return process


def _feed(stdin: IO[bytes], blocks: Iterable[bytes]) -> None:
    """A command may stop reading early: its exit status says whether that is a failure."""
    try:
        for block in blocks:
            try:
                stdin.write(block)
            except OSError:
                return
    finally:
        with suppress(OSError):
            stdin.close()


def _listen(stderr: IO[bytes], counts: Counts) -> str:
    """Add up the counters that a task reports, and return the last of its other lines."""
    said: deque[str] = deque(maxlen=_SHOWN_LINES)
    with stderr:
        while raw := stderr.readline(_SHOWN_LINE_BYTES):
            line = raw.decode(errors="replace").rstrip()
            if found := _COUNTER.fullmatch(line):
                counts[found[1].strip(), found[2]] += int(found[3])
            elif not line.startswith("reporter:status:"):
                said.append(line)
    return "\n".join(said)


def _whole_lines(stdout: IO[bytes], role: str) -> Iterator[bytes]:
    while block := stdout.read(_BLOCK_BYTES):
        rest = b"" if block.endswith(b"\n") else stdout.readline(MOST_LINE_BYTES)
        if len(rest) == MOST_LINE_BYTES:
            raise LabError(f"{role} printed a line of more than {MOST_LINE_BYTES >> 20} MB")
        yield ending_in_lf(block + rest)


def ending_in_lf(block: bytes) -> bytes:
    """Hadoop reads lines that end in CR, CRLF or nothing, and writes each with LF."""
    block = unify_line_ends(block)
    return block if block.endswith(b"\n") else block + b"\n"
