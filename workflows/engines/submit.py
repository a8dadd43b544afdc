"""Run one mrjob job on YARN: tune it, watch it, kill it if need be, and say why it failed."""

import re
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from workflows import config
from workflows.cluster.model import Cluster
from workflows.engines.base import REUSE_MEMORY, Progress
from workflows.engines.sizing import Capacity
from workflows.errors import LabError
from workflows.fingerprint import digest

CODE = "code.zip"
_PATIENCE_SECONDS = 20  # with a cluster that has stopped working under a job
_CHECK_SECONDS = 3
_NO_WORD = "Hadoop's client ended with no word of why, as when the cluster restarts."
# Hadoop's default waits suit jobs that take hours.
QUICK_SETTINGS = {
    "mapreduce.client.progressmonitor.pollinterval": 50,
    "mapreduce.client.completion.pollinterval": 50,
    "yarn.client.application-client-protocol.poll-interval-ms": 20,
    "yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms": 100,
    "dfs.client.block.write.locateFollowingBlock.initial.delay.ms": 10,
    "dfs.client.block.write.locateFollowingBlock.retries": 12,
}


class Stopped(Exception):
    """The run is ending, for a reason that is reported elsewhere."""


@dataclass(frozen=True)
class NodePython:
    command: str
    archive_url: str = ""  # unpacked as `python` in each task's folder


def tag_of(home: str) -> str:
    """Marks the applications of one output folder, so that even a killed run's can be found."""
    return f"hadoop-lab-{digest(home)}"


def jvm_options(cluster: Cluster) -> str:
    """What starts a JVM fastest. Only the cluster knows which flags its Java takes."""
    return cluster.yarn.settings.get("hadooplab.jvm.options", "")


def job_settings(
    cluster: Cluster, capacity: Capacity, is_uber: bool, optimises: bool
) -> dict[str, Any]:
    """`optimises` turns on Java's second compiler, which only a long task through Java repays."""
    compiler = "" if optimises else "-XX:TieredStopAtLevel=1"
    heap = f"-Xmx{min(capacity.container_mb * 3 // 8, 768)}m {jvm_options(cluster)}"
    master = compiler if is_uber else "-XX:TieredStopAtLevel=1"
    settings: dict[str, Any] = {
        **QUICK_SETTINGS,
        "mapreduce.framework.name": "yarn",
        "mapreduce.job.ubertask.enable": str(is_uber).lower(),
        "mapreduce.job.ubertask.maxbytes": 2**50,
        "mapreduce.job.ubertask.maxmaps": 1000,
        "yarn.app.mapreduce.am.resource.mb": capacity.container_mb,
        "yarn.app.mapreduce.am.command-opts": f"{master} {heap}".strip(),
        "mapreduce.task.io.sort.mb": min(capacity.container_mb // 16, 64),
        "mapreduce.job.reduce.slowstart.completedmaps": 1,  # a waiting reducer takes a map's place
        "mapreduce.reduce.shuffle.input.buffer.percent": 0.4,
    }
    for kind in ("map", "reduce"):
        settings[f"mapreduce.{kind}.memory.mb"] = capacity.container_mb
        settings[f"mapreduce.{kind}.java.opts"] = f"{compiler} {heap}".strip()
        settings[f"mapreduce.{kind}.speculative"] = "false"  # a streaming task's pace is unknown
    if is_uber:
        # A second ApplicationMaster would find the first one's files in its way.
        settings["mapreduce.am.max-attempts"] = 1
        # Hadoop sets this too late for a reducer that is queued behind a failed map. That reducer
        # would end the JVM that it shares, and with it all word of why the map failed.
        settings["mapreduce.task.uberized"] = "true"
    if queue := config.cluster().queue:
        settings["mapreduce.job.queuename"] = queue
    return settings


@dataclass
class Application:
    """A client process of Hadoop's, and the YARN applications that it starts."""

    cluster: Cluster
    home: str
    label: str
    progress: Progress
    stop: threading.Event = field(default_factory=threading.Event)
    ids: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    retried: list[str] = field(default_factory=list)  # why each attempt failed that was repeated
    _checked: float = field(default_factory=time.monotonic)
    _healthy: float = field(default_factory=time.monotonic)

    def run(self, arguments: list[str]) -> tuple[int, list[str]]:
        command, options = self.cluster.command, jvm_options(self.cluster)
        try:
            status, self.lines = command.run(arguments, options, self._hear, self._watch)
        except BaseException:
            self.kill()
            raise
        return status, self.lines

    def kill(self) -> None:
        with suppress(LabError):  # the next run kills whatever is left
            if not self.cluster.yarn.kill_tagged(tag_of(self.home)) and self.ids:
                self.cluster.command.run(
                    ["job", "-kill", self.ids[-1].replace("application", "job")]
                )

    def page(self, application_id: str) -> str:
        return f"{self.cluster.yarn_page}/cluster/app/{application_id}"

    def complaint(self, guess: str = _NO_WORD) -> str:
        """What the client printed about a failure, less Java's stack frames and the counters."""
        trouble = re.compile("ERROR|FATAL|Error|Exception|[Ff]ailed|FAILED|KILLED|[Kk]illed by")
        noise = re.compile(r"INFO: |\s+(at |\.\.\.|.*=[0-9]+$)")
        said = (line[:400] for line in self.lines if trouble.search(line) and not noise.match(line))
        return "\n".join(list(dict.fromkeys(said))[-8:] or [*self.lines[-2:], guess])

    def _hear(self, line: str) -> None:
        if found := re.search("Submitted application (application_[0-9_]+)", line):
            self.ids.append(found[1])
            self.progress.track(self.page(found[1]))
            self.progress.show(f"map {self.label}", 0, 100)  # Hadoop is silent for some seconds
        elif found := re.search("Task Id : (attempt_[0-9a-z_]+), Status : FAILED", line):
            self.retried.append(f"Hadoop ran a task again, after {found[1]} had failed")
        elif found := re.search("map ([0-9]+)% reduce ([0-9]+)%", line):
            self.progress.show(f"map {self.label}", int(found[1]), 100)
            if int(found[2]):
                self.progress.show(f"reduce {self.label}", int(found[2]), 100)

    def _watch(self) -> None:
        if self.stop.is_set():
            raise Stopped
        if time.monotonic() - self._checked < _CHECK_SECONDS:
            return
        try:
            self.cluster.yarn.nodes()
            self.cluster.hdfs.check_writable()
            self._healthy = time.monotonic()
        except LabError:
            if time.monotonic() - self._healthy > _PATIENCE_SECONDS:
                raise
        self._checked = time.monotonic()


class Work(NamedTuple):
    """One submission's files. Steps before the last write `<folder>/000N`."""

    folder: str  # in HDFS
    scratch: Path
    inputs: list[str]
    files: Mapping[str, Path]  # for `<folder>/files`; the code is among them
    output: str = "output"  # below `folder`
    threads: int = 1


def run_mrjob(
    make_job: Callable[[list[str]], Any],
    application: Application,
    work: Work,
    python: NodePython,
    settings: Mapping[str, Any],
) -> list[dict[str, Any]]:
    """Each step's counters."""
    from mrjob.step import StepFailedException

    from workflows.engines.runner import LeanRunner

    cluster = application.cluster
    folder, scratch, inputs, files, output, threads = work
    url = cluster.hdfs_url + folder
    environment = {
        "PYTHONPATH": CODE,
        "HADOOP_USER_NAME": cluster.user,
        "fs_defaultFS": cluster.hdfs_url,  # with its port, which the site files may leave out
        "LAB_CRASH_NOTES": f"{folder}/crashes",
        "POLARS_MAX_THREADS": threads,
        "MALLOC_ARENA_MAX": 2,
        **REUSE_MEMORY,
        "TOKIO_WORKER_THREADS": 2,
    }
    named = {"mapreduce.job.name": f"hadoop-lab: {application.label}"}
    named["mapreduce.job.tags"] = tag_of(application.home)
    job = make_job(
        [
            *("--runner=hadoop", "--no-conf", "--no-bootstrap-mrjob", "--no-check-input-paths"),
            *("--no-read-logs", "--cleanup=NONE", "--cleanup-on-failure=NONE"),
            f"--local-tmp-dir={scratch}",
            f"--hadoop-streaming-jar={cluster.streaming_jar}",
            f"--python-bin={python.command}",
            f"--files={url}/files/{CODE}",
            *([f"--archives={python.archive_url}#python"] if python.archive_url else []),
            *(f"--cmdenv={name}={value}" for name, value in environment.items()),
            *(f"--jobconf={name}={value}" for name, value in {**settings, **named}.items()),
            f"--output-dir={url}/{output}",
            f"--step-output-dir={url}",
            *(cluster.hdfs_url + path for path in inputs),
        ]
    )

    def upload(wanted: dict[str, Path]) -> None:
        cluster.hdfs.upload({**files, **wanted}, f"{folder}/files", lambda size: None)

    runner = LeanRunner(upload, application.run, f"{url}/files", **job._runner_kwargs())
    try:
        runner.run()
    except StepFailedException:
        raise LabError(_why_it_failed(application, folder, python)) from None
    return list(runner.counters())


def with_second_chance[Result](
    attempt: Callable[[], Result], application: Application, is_uber: bool
) -> Result:
    """Hadoop retries the tasks of any job but an uber job."""
    try:
        return attempt()
    except LabError as error:
        if not (is_uber and any("with state FAILED" in line for line in application.lines)):
            raise
        application.retried.append(str(error))
        return attempt()


def _why_it_failed(application: Application, folder: str, python: NodePython) -> str:
    cause, hdfs = application.complaint(), application.cluster.hdfs
    if "Java heap space" in cause:
        cause += "\nJava ran out of memory, as it does on a line far longer than the limit."
    elif "Task failed" in cause:
        cause += (
            "\nNo task left a traceback, so it was killed, the job's own code ended its process, "
            f"or its Python did not start: check that the nodes have {python.command}, or set "
            "`python` under [cluster] in luigi.cfg."
        )
    with suppress(LabError):
        for note in hdfs.files(f"{folder}/crashes")[:1]:
            with hdfs.open(note) as file:
                cause = file.read().decode()
    where = f" ({application.page(application.ids[-1])})" if application.ids else ""
    return f"The Hadoop job for {application.label} failed{where}:\n{cause}"
