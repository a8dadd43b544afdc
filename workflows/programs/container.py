"""Running programs in throwaway containers, on Hadoop's local runner (see sandbox/).

A container has no network and no mount. Files go in and out through its standard streams.
"""

import json
import os
import shutil
import struct
import subprocess
import tempfile
import threading
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from workflows import terminal
from workflows.errors import LabError
from workflows.fingerprint import digest, files_digest
from workflows.programs.model import (
    SETTINGS,
    Bench,
    Build,
    Files,
    Input,
    Place,
    Trial,
    settings_file,
)
from workflows.programs.outcome import NoAnswer, Outcome, read_outcome

BASE_IMAGE, IMAGE = "hadoop-lab", "hadoop-lab-sandbox"
JAVAC_OPTIONS = ["-encoding", "UTF-8", "-g", "-nowarn", "-proc:none"]

_MEMORY_MB = 1024  # beside the disk, which is in memory too
_DISK_MB = 128  # and eight times the input
_PROCESSES = 256
_MOST_AT_ONCE = 8
_MOST_PRINTED = 8 << 20
_MOST_FILES = 10_000
_BRIEF_SECONDS = 120  # for the compiler, and for a script to say what its steps are
_DOCKER_FAILED = (125, 126, 127)
_SCRATCH = "/tmp/scratch"


def find_image() -> tuple[str, str]:
    """The ids of the cluster's image and of a current sandbox image. Either may be empty."""
    if not shutil.which("docker"):
        return "", ""
    command = ["docker", "image", "inspect", BASE_IMAGE, IMAGE]
    try:
        listing = subprocess.run(command, capture_output=True, timeout=60).stdout
    except subprocess.TimeoutExpired:
        raise LabError("Docker does not answer: restart it.") from None
    images = {tag: each for each in json.loads(listing or "[]") for tag in each["RepoTags"]}
    base, own = (images.get(f"{name}:latest", {}) for name in (BASE_IMAGE, IMAGE))
    labels = own.get("Config", {}).get("Labels") or {}
    is_current = base and labels.get(IMAGE) == _version(base["Id"])
    return base.get("Id", ""), own["Id"] if is_current else ""


def build_image(base: str) -> str:
    terminal.say("Building the image in which programs run. This takes half a minute, once.")
    top = Path(__file__).parent
    command = ["docker", "build", "--quiet", "--network=none", "--force-rm", f"--tag={IMAGE}"]
    command += [f"--label={IMAGE}={_version(base)}", f"--build-arg=BASE={BASE_IMAGE}"]
    with tempfile.TemporaryDirectory() as context:
        for folder in ("java", "sandbox"):
            shutil.copytree(top / folder, Path(context, folder))
        command += [f"--file={Path(context, 'sandbox', 'Dockerfile')}", context]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode:
        raise LabError(f"Docker could not build {IMAGE}:\n{done.stderr[-3000:]}")
    return done.stdout.split()[-1]


def _version(base: str) -> str:
    return digest(base, files_digest("workflows/programs/java/*", "workflows/programs/sandbox/*"))


class Containers(Place):
    """Each program gets a container. The compiler runs none of their code, so one serves all."""

    name = "container"
    at_once = min(os.cpu_count() or 1, _MOST_AT_ONCE)

    def __init__(self, image: str) -> None:
        self._image = image
        self._lock = threading.Lock()
        self._open: set[_Container] = set()
        self._is_closed = False
        self._compiling = threading.Lock()
        self._compiler: _Container | None = None

    @contextmanager
    def bench(self, input_bytes: int) -> Iterator[Bench]:
        bench = _Bench(self, _DISK_MB + (8 * input_bytes >> 20))
        try:
            yield bench
        finally:
            self.end(bench.container)

    def start(self, purpose: str, disk_mb: int) -> _Container:
        with self._lock:
            if self._is_closed:
                raise LabError("The run was interrupted")
            container = _Container(self._image, purpose, disk_mb)
            self._open.add(container)
            return container

    def end(self, container: _Container) -> None:
        container.end()
        with self._lock:
            self._open.discard(container)

    def close(self) -> None:
        with self._lock:
            self._is_closed, running = True, list(self._open)
        for container in running:
            container.is_interrupted = True
            self.end(container)

    def compile(self, sources: Files, libraries: Files) -> tuple[str, Files]:
        files = {
            f"/tmp/program/{name}": content for name, content in {**sources, **libraries}.items()
        }
        path = ":".join(["/opt/sandbox/libraries.jar", *(f for f in files if f.endswith(".jar"))])
        words = ["javac", *JAVAC_OPTIONS, "-implicit:none", "-cp", path, "-d", _SCRATCH]
        words += [file for file in files if file.endswith(".java")]
        with self._compiling, tempfile.TemporaryDirectory() as folder:
            if not (self._compiler and self._compiler.is_running):
                self._compiler = self.start("javac", 4 * _DISK_MB)
            into = Path(folder)
            status, printed = self._compiler.ask(words, files, _BRIEF_SECONDS, _SCRATCH, into)
            classes = {
                f.relative_to(into).as_posix(): f.read_bytes() for f in into.rglob("*.class")
            }
        return printed if status else "", classes


class _Bench(Bench):
    def __init__(self, place: Containers, disk_mb: int) -> None:
        self._place, self._disk_mb = place, disk_mb
        self.container = place.start("launch", disk_mb)  # now, to warm up beside the compiler

    def compile(self, sources: Files, libraries: Files) -> tuple[str, Files]:
        return self._place.compile(sources, libraries)

    def shell(self, script: str, files: Files) -> tuple[int, str]:
        sent = {f"/work/{name}": content for name, content in files.items()}
        return self._running().ask(["process", "sh", "-c", script], sent, _BRIEF_SECONDS)

    def run(self, build: Build, given: Input, trial: Trial, into: Path) -> Outcome:
        jar = {**build.jar, SETTINGS: settings_file(build.settings(given, trial))}
        files: dict[str, bytes | Path] = {f"/tmp/program/{n}": each for n, each in jar.items()}
        files |= {f"{_SCRATCH}/input/{name}": file for name, file in given.files.items()}
        for name, content in build.files_beside(given).items():
            files[f"/work/{name}"] = files[f"{_SCRATCH}/files/{name}"] = content
        words = ["launch", *build.arguments(given, _SCRATCH)]
        try:
            _, printed = self._running().ask(
                words, files, trial.seconds, f"{_SCRATCH}/output", into
            )
            return read_outcome(printed, into, list(given.files), build.jar)
        except NoAnswer:
            self.container.kill()  # its threads or processes may still be at work
            raise

    def _running(self) -> _Container:
        if not self.container.is_running:
            self._place.end(self.container)
            self.container = self._place.start("launch", self._disk_mb)
        return self.container


class _Container:
    """The other end of sandbox/Server.java. Nothing that comes out of it is trusted."""

    def __init__(self, image: str, purpose: str, disk_mb: int) -> None:
        self._name = f"{IMAGE}-{uuid.uuid4().hex[:12]}"
        self._room = disk_mb << 20
        self._is_busy = self._is_killed = self.is_interrupted = False
        memory = f"{_MEMORY_MB + disk_mb}m"
        command = [
            *("docker", "run", "--rm", "--interactive", "--pull=never", f"--name={self._name}"),
            *("--network=none", "--hostname=localhost", "--log-driver=none", "--read-only"),
            *("--cap-drop=ALL", "--security-opt=no-new-privileges", "--ipc=none"),
            *(f"--memory={memory}", f"--memory-swap={memory}", f"--pids-limit={_PROCESSES}"),
            *(f"--tmpfs={folder}:size={disk_mb}m,mode=1777" for folder in ("/tmp", "/work")),
            *(image, purpose),
        ]
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
        )

    @property
    def is_running(self) -> bool:
        return not self._is_killed and self._process.poll() is None

    def ask(
        self,
        words: Sequence[str],
        files: Mapping[str, bytes | Path],
        seconds: int,
        folder: str = "/nothing",
        into: Path = Path(),
    ) -> tuple[int, str]:
        """The command's status and output. The container's `folder` is copied to `into`."""
        alarm = threading.Timer(seconds, self.kill)
        alarm.start()
        self._is_busy = True
        try:
            self._send([folder, *words], files)
            status, printed = self._number(">i"), self._text(_MOST_PRINTED)
            self._receive_files(into)
            self._is_busy = False
            return status, printed
        except OSError, EOFError, ValueError:
            raise self._why_it_ended(seconds) from None
        finally:
            alarm.cancel()

    def kill(self) -> None:
        if self.is_running:
            self._is_killed = True
            subprocess.run(["docker", "rm", "--force", self._name], capture_output=True)
            self._process.kill()

    def end(self) -> None:
        """An idle server ends with its input, so Docker need not be waited for."""
        if self._is_busy:
            self.kill()
        self._is_killed = True
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.close()
        threading.Thread(target=self._process.wait, daemon=True).start()

    def _why_it_ended(self, seconds: int) -> Exception:
        if self.is_interrupted:
            return LabError("The run was interrupted")
        if self._is_killed:
            return NoAnswer("timed out", f"It was stopped after {seconds} s: see --time-limit")
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(5)
        self.kill()
        assert self._process.stderr
        said = self._process.stderr.read(2000).decode(errors="replace").strip()
        if self._process.returncode in _DOCKER_FAILED and said.startswith("docker:"):
            return LabError(f"Docker could not start a container: {said}")
        limits = (
            f"{_MEMORY_MB} MB of memory, {self._room >> 20} MB of disk or {_PROCESSES} processes"
        )
        return NoAnswer("crashed", f"It ended its own process, or needed more than {limits}.")

    def _send(self, words: Sequence[str], files: Mapping[str, bytes | Path]) -> None:
        stream = self._process.stdin
        assert stream
        stream.write(struct.pack(">i", len(words)) + b"".join(map(_packed, words)))
        stream.write(struct.pack(">i", len(files)))
        for name, content in files.items():
            if isinstance(content, bytes):
                stream.write(_packed(name) + struct.pack(">q", len(content)) + content)
                continue
            with content.open("rb") as file:
                size = os.fstat(file.fileno()).st_size
                stream.write(_packed(name) + struct.pack(">q", size))
                _copy(file, stream, size)
        stream.flush()

    def _receive_files(self, into: Path) -> None:
        assert self._process.stdout
        room = self._room
        for _ in range(self._number(">i", _MOST_FILES)):
            parts = self._text(4096).split("/")
            size = self._number(">q", room)
            room -= size
            if any(part == ".." or set(part) & set("\\:") for part in parts):
                raise ValueError("a name that could lead out of the folder")
            into.joinpath(*parts).parent.mkdir(parents=True, exist_ok=True)
            with into.joinpath(*parts).open("wb") as file:
                _copy(self._process.stdout, file, size)

    def _number(self, layout: str, most: int = 255) -> int:
        number: int = struct.unpack(layout, self._read(struct.calcsize(layout)))[0]
        if not 0 <= number <= most:
            raise ValueError("past its limit")
        return number

    def _text(self, most: int) -> str:
        return self._read(self._number(">i", most)).decode(errors="replace")

    def _read(self, size: int) -> bytes:
        assert self._process.stdout
        if len(content := self._process.stdout.read(size)) < size:
            raise EOFError
        return content


def _packed(word: str) -> bytes:
    text = word.encode(errors="replace")
    return struct.pack(">i", len(text)) + text


def _copy(source: IO[bytes], target: IO[bytes], size: int) -> None:
    while size:
        if not (chunk := source.read(min(size, 1 << 20))):
            raise EOFError
        size -= target.write(chunk)
