"""What the sections share, and clean up after."""

import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from benchmarks import cluster
from benchmarks.equality import Answers
from benchmarks.ours import HOMEWORK, PROFILE, Jobs, Lab
from benchmarks.peers import HadoopPeers
from benchmarks.timing import Pass
from workflows.cluster.model import Cluster
from workflows.engines.submit import tag_of


@dataclass
class Bench:
    work: Path
    scale: float
    jobs: Jobs
    parallel: int | None
    pairs: Mapping[str, int]  # for each section that is to run
    results: dict[str, Any]  # results.json
    cleanup: ExitStack
    answers: Answers = field(default_factory=Answers)
    passes_on_yarn: dict[str, list[Pass]] = field(default_factory=dict)

    @property
    def homework(self) -> Jobs:
        return self.chosen(HOMEWORK)

    @property
    def suites(self) -> list[Jobs]:
        return [jobs for jobs in (self.homework, self.chosen(PROFILE)) if jobs]

    def chosen(self, jobs: Jobs) -> Jobs:
        return tuple(job for job in jobs if job in self.jobs)

    def lab(self, engine: str) -> Lab:
        """On the usual data, which stays in the work folder."""
        return self._lab(self.work / f"lab-{self.scale:g}", engine, self.scale)

    def passing_lab(self, engine: str, scale: float) -> Lab:
        """In a folder that is deleted when the benchmark ends."""
        return self._lab(self.scratch / f"lab-{scale:g}", engine, scale)

    def saved(self, section: str) -> list[dict[str, Any]]:
        """A section's rows, if it was measured with this scale and these jobs."""
        found = self.results.get(section)
        fits = found and (found["scale"], found["jobs"]) == (self.scale, list(self.jobs))
        return list(found["rows"]) if found and fits else []

    @cached_property
    def scratch(self) -> Path:
        return Path(self.cleanup.enter_context(tempfile.TemporaryDirectory(dir=self.work)))

    @cached_property
    def cluster(self) -> Cluster:
        return cluster.connect()

    @cached_property
    def peers(self) -> HadoopPeers:
        self.cleanup.callback(self.clear_cluster, self.scratch)
        inside = self.cleanup.enter_context(cluster.lab_container(self.work, self.cluster.user))
        return HadoopPeers(self.cluster, inside, self.scratch)

    def clear_cluster(self, folder: Path) -> None:
        """End the applications, and delete the HDFS files, that belong to a local folder."""
        home = self.cluster.home_of(folder)
        self.cluster.yarn.kill_tagged(tag_of(home))
        self.cluster.hdfs.delete([home])

    def _lab(self, folder: Path, engine: str, scale: float) -> Lab:
        if engine == "hadoop":
            self.cluster.hdfs.check_writable()
            self.cleanup.callback(self.clear_cluster, folder)
        return Lab(folder, engine, scale, self.answers)
