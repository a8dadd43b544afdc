"""How a stage is cut into tasks, chosen from the sizes of its input and of the cluster."""

import re
from collections import Counter
from dataclasses import dataclass
from math import ceil

from labjobs.runtime.orders import Assignment
from labjobs.runtime.plan import Split, packed
from labjobs.runtime.scanning import MapInput
from labjobs.runtime.schedule import Schedule, Stage
from labjobs.runtime.stages import rereads, runs_of
from workflows import config
from workflows.cluster.yarn import Node, Yarn
from workflows.errors import LabError

MB = 1 << 20
_UBER_BYTES_ON_ONE_NODE = 2048 * MB  # beyond it, starting more JVMs pays
_UBER_THREADS = 3  # as many as fit the container
_BLOCK_BYTES = 128 * MB
_PIPED_FILE_BYTES = 32 * MB  # a smaller file is not worth a task of its own
_MOST_FILES_PIPED_ALONE = 16
_BYTES_FOR_EACH_REDUCER = 1024 * MB
_CONTAINER_MB = 1024
_VIRTUAL_MB = 6144  # address space that a JVM and Polars reserve between them
# Hadoop reads other paths as lists, as globs or as compressed, or garbles them for the mapper.
_PLAIN_PATH = re.compile(r"(/[A-Za-z0-9][\w.=+-]*)+(?<!\.gz)(?<!\.bz2)(?<!\.deflate)", re.ASCII)


@dataclass(frozen=True)
class Capacity:
    nodes: list[Node]
    container_mb: int

    @classmethod
    def of(cls, yarn: Yarn) -> Capacity:
        """Raises LabError where a job could never start."""
        settings, nodes = yarn.settings, yarn.nodes()
        largest = int(settings.get("yarn.scheduler.maximum-allocation-mb", 8192))
        nodes = nodes or [Node("unknown", largest, 2)] * 2
        largest = min(largest, max(node.memory_mb for node in nodes))
        wanted = _CONTAINER_MB
        if settings.get("yarn.nodemanager.vmem-check-enabled", "true") == "true":
            ratio = float(settings.get("yarn.nodemanager.vmem-pmem-ratio", 2.1))
            wanted = max(wanted, min(ceil(_VIRTUAL_MB / ratio / 1024) * 1024, largest))
        wanted = config.cluster().container_mb or wanted
        if wanted > largest:
            raise LabError(
                f"A container of {wanted} MB can never fit: YARN grants at most {largest} MB. Give "
                "the NodeManagers more, or lower `container_mb` under [cluster] in luigi.cfg."
            )
        return cls(nodes, wanted)

    @property
    def containers(self) -> int:
        return sum(node.memory_mb // self.container_mb for node in self.nodes)

    @property
    def slots(self) -> int:
        """Tasks that can run at once, beside their ApplicationMaster."""
        return max(1, min(self.containers - 1, sum(node.cores for node in self.nodes)))

    def suits_uber(self, size: int) -> bool:
        """Whether one container, with no further JVM, is the quickest way through so many bytes."""
        settings = config.tuning()
        if self.containers < 2:  # the only way, then
            return True
        if settings.split_size or settings.reducers > 1:
            return False
        return size <= (_UBER_BYTES_ON_ONE_NODE if len(self.nodes) == 1 else _BLOCK_BYTES)

    def split_bytes(self, size: int) -> int:
        """A block, for locality. One node needs none, and so saves JVMs with larger splits."""
        blocks = min(size // (2 * self.slots * _BLOCK_BYTES), 8) if len(self.nodes) == 1 else 1
        return config.tuning().split_bytes() or max(blocks, 1) * _BLOCK_BYTES

    def reducers(self, size: int) -> int:
        spread = max(ceil(size / _BYTES_FOR_EACH_REDUCER), len(self.nodes) * (size > _BLOCK_BYTES))
        return config.tuning().reducers or max(1, min(spread, self.slots))

    def least_partitions(self, size: int) -> int:
        """Hadoop deals partitions out by their hash, and so evenly only if they are many."""
        reducers = 1 if self.suits_uber(size) else self.reducers(size)
        return 4 * reducers if reducers > 1 else 1


@dataclass
class Tasks:
    """The tasks of one YARN application."""

    is_uber: bool
    split_bytes: int
    reducers: int
    threads: int  # in each task
    piped: list[Split]  # whole files that Hadoop splits, places near their blocks, and pipes in
    assignments: list[Assignment]  # one for each further mapper


def tasks_for(
    schedule: Schedule, stage: Stage, capacity: Capacity, own_split_bytes: int | None
) -> Tasks:
    """`own_split_bytes` is for a map-only job that is to show Hadoop's own splitting."""
    scans = [schedule.plan.scans[name] for name in stage.scans]
    size = schedule.bytes_left(stage)
    is_uber = capacity.suits_uber(size)
    files = [split for scan in scans for split in scan.splits(most_bytes=size + 1)]
    if own_split_bytes:
        split_bytes, task_bytes = own_split_bytes, max(own_split_bytes, _PIPED_FILE_BYTES)
        pipes, least = True, 0 if len(files) <= _MOST_FILES_PIPED_ALONE else _PIPED_FILE_BYTES
    else:
        split_bytes = capacity.split_bytes(size)
        task_bytes = _BLOCK_BYTES // 2 if is_uber else split_bytes
        # Piping lines through Java is the price of Hadoop's own splits, placed near their blocks.
        is_worth_it = len(capacity.nodes) > 1 or bool(config.tuning().split_size)
        pipes, least = is_worth_it and not is_uber, min(_PIPED_FILE_BYTES, split_bytes)
    uses = Counter(file.path for file in files)
    piped = [
        file
        for file in files
        if pipes and file.size >= least and uses[file.path] == 1
        if _PLAIN_PATH.fullmatch(file.path)
    ]
    piped_paths = {file.path for file in piped}
    inputs: list[MapInput] = []
    for scan in scans:
        splits = [split for split in scan.splits(task_bytes) if split.path not in piped_paths]
        inputs += packed(splits, task_bytes)
    stored_bytes = max(task_bytes, _PIPED_FILE_BYTES)
    inputs += rereads(schedule, stage, lambda total: stored_bytes)
    # The one reducer of an uber job reads for itself what earlier stages have left.
    pairs = [] if is_uber else [each for n in stage.reduces for each in schedule.pairs_of(n)]
    if is_uber and not own_split_bytes:
        threads = min(capacity.nodes[0].cores, _UBER_THREADS)
        return Tasks(True, split_bytes, 1, threads, piped, [Assignment(inputs, [])])
    assignments = [Assignment([each], []) for each in inputs]
    assignments += (Assignment([], run) for run in runs_of(([p] for p in pairs), stored_bytes))
    reducers = 1 if is_uber else capacity.reducers(size)
    return Tasks(is_uber, split_bytes, reducers, 1, piped, assignments)
