"""This folder's compose cluster, and the container in which the Hadoop peers' clients run."""

import re
import subprocess
import tempfile
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from benchmarks.timing import Command, Pass, run, timed
from workflows.cluster import compose
from workflows.cluster.model import Cluster

_PORTS = ("LAB_HDFS_PORT", "LAB_YARN_PORT", "LAB_HISTORY_PORT", "LAB_LUIGI_PORT")
# Lists the processes four times a second, until its input is closed.
_SAMPLER = "while read -t 0.25; (($? > 128)); do ps -eww -o sid=,rss=,args=; echo; done"


def connect() -> Cluster:
    if not compose.containers():
        run(["docker", "compose", "up", "--wait"])
    return compose.find()


def first_start() -> Pass:
    """Of a second cluster, on free ports, so that this folder's keeps its jobs and files."""
    project = ["docker", "compose", f"--project-name=hadoop-lab-start-{uuid.uuid4().hex[:8]}"]
    try:
        return timed([*project, "up", "--wait", "--no-build"], **dict.fromkeys(_PORTS, "0"))
    finally:
        run([*project, "down", "--volumes", "--timeout=0"])


@contextmanager
def lab_container(work: Path, user: str) -> Iterator[Command]:
    """What to put before a command, to run it in there. `work` has the same path inside."""
    name = f"hadoop-lab-benchmark-{uuid.uuid4().hex[:8]}"
    options = [f"--name={name}", f"--volume={work}:{work}", f"--env=HADOOP_USER_NAME={user}"]
    run(["docker", "compose", "run", "--detach", "--no-deps", *options, "lab", "sleep", "infinity"])
    try:
        yield ["docker", "exec", name, "start", "lab"]
    finally:
        run(["docker", "rm", "--force", name])


@contextmanager
def container_peaks(peaks: Counter[str]) -> Iterator[None]:
    """Note the most bytes resident in any one YARN container of each application."""
    with ExitStack() as stack:
        samplers = []
        for worker in (each for each in compose.containers() if each.service == "worker"):
            listing = stack.enter_context(tempfile.TemporaryFile("w+", errors="replace"))
            command = ["docker", "exec", "--interactive", worker.id, "bash", "-c", _SAMPLER]
            sampler = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=listing)
            stack.callback(sampler.kill)
            samplers.append((sampler, listing))
        yield
        for sampler, listing in samplers:
            sampler.communicate(timeout=30)
            listing.seek(0)
            for sample in listing.read().split("\n\n"):
                for application, size in _containers(sample):
                    peaks[application] = max(peaks[application], size)


def _containers(sample: str) -> list[tuple[str, int]]:
    """Each container is a session of processes, whose JVM names its application."""
    sizes: Counter[str] = Counter()
    applications = {}
    for line in sample.splitlines():
        session, kilobytes, arguments = line.split(maxsplit=2)
        sizes[session] += int(kilobytes) * 1024
        if found := re.search(r"container\.log\.dir=\S*/(application_[0-9_]+)", arguments):
            applications[session] = found[1]
    return [(application, sizes[session]) for session, application in applications.items()]
