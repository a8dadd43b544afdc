"""Settings that change how a run works, and never its results."""

from typing import cast

import luigi

from labjobs.sizes import parse_size
from workflows.errors import LabError

SECTION = "lab"  # of luigi.cfg: options for all tasks at once


def _setting[Value: (str, int)](default: Value, description: str) -> Value:
    """Typed as its value, which is what Luigi puts in its place on an instance."""
    kind = luigi.IntParameter if isinstance(default, int) else luigi.Parameter
    return cast(Value, kind(default, description=description))


class tuning(luigi.Config):
    """Each is chosen from the sizes of the input and of the machine or cluster, unless set."""

    split_size = _setting("", "input for each map task, such as 128MB")
    reducers = _setting(0, "reduce tasks for each step")
    threads = _setting(0, "tasks at once in the embedded engine")

    def __init__(self, **values: object) -> None:
        super().__init__(**values)
        if min(self.reducers, self.threads) < 0:
            raise LabError("[tuning] reducers and threads cannot be negative")

    def split_bytes(self) -> int | None:
        try:
            return parse_size(self.split_size) if self.split_size else None
        except ValueError as error:
            raise LabError(f"[tuning] split_size: {error}") from None


class cluster(luigi.Config):
    """Each is found from the compose cluster, HADOOP_HOME or HADOOP_CONF_DIR, unless set."""

    command = _setting("", "the `hadoop` command")
    streaming_jar = _setting("", "path of hadoop-streaming.jar")
    namenode = _setting("", "the NameNode's web address, or `off`")
    resourcemanager = _setting("", "the ResourceManager's web address")
    queue = _setting("", "the YARN queue")
    user = _setting("", "the Hadoop user")
    folder = _setting("", "HDFS folder for all that is written there")
    python = _setting("", "a Python on the nodes that has the dependencies")
    python_archive = _setting("", "a packed Python to ship to the nodes")
    python_packages = _setting("", "further libraries to pack, as pip names them")
    processor = _setting("", "of the nodes: x86_64 or aarch64")
    conda_channel = _setting("conda-forge", "or the address of a mirror of it")
    container_mb = _setting(0, "memory of each YARN container")
