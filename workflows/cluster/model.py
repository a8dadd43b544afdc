"""A cluster, however it was found."""

import re
import socket
from dataclasses import dataclass
from pathlib import Path

from workflows import config
from workflows.cluster.command import HadoopCommand
from workflows.cluster.yarn import Yarn
from workflows.fingerprint import digest
from workflows.storage.hdfs import Hdfs


@dataclass(frozen=True, eq=False)
class Cluster:
    hdfs_url: str  # fs.defaultFS
    user: str
    hdfs: Hdfs
    yarn: Yarn
    command: HadoopCommand
    streaming_jar: str
    yarn_page: str  # as a browser on the user's machine reaches it
    checkout: Path | None = None  # of a compose cluster
    remark: str = ""  # what a run should say about how it is reached

    def home_of(self, output_folder: Path) -> str:
        """The HDFS folder that belongs to one output folder alone, and so is safe to prune."""
        if self.checkout and output_folder.is_relative_to(self.checkout):
            # The host and the `lab` service know the checkout by different paths.
            owner = digest(output_folder.relative_to(self.checkout).as_posix())
        else:
            owner = digest(socket.gethostname(), str(output_folder))
        top = re.sub("^hdfs://[^/]*", "", config.cluster().folder).rstrip("/") or "hadoop-lab"
        top = top if top.startswith("/") else f"/user/{self.user}/{top}"
        return f"{top}/{plain_name(output_folder.name)}-{owner[:8]}"


def plain_name(name: str) -> str:
    """One that Hadoop takes neither for a glob, nor a list, nor a hidden file."""
    return re.sub("[^A-Za-z0-9_.-]+", "_", name).strip("_.")[:80] or "unnamed"
