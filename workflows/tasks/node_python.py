"""A Python for nodes that have none: packed once, uploaded once, and served by YARN's cache."""

import posixpath
from pathlib import Path

import luigi

from workflows import cluster, config
from workflows.cluster import portable_python
from workflows.engines.base import Progress
from workflows.engines.submit import NodePython
from workflows.errors import LabError
from workflows.fingerprint import digest
from workflows.memo import one_look, remembered
from workflows.tasks.base import LabTask
from workflows.terminal import near, say

ARCHIVE = "node-python.tar.gz"


def python_on_nodes() -> str:
    """The nodes' own, if luigi.cfg or the cluster names one and no archive is named."""
    settings = config.cluster()
    if settings.python or settings.python_archive:
        return str(settings.python)
    return cluster.connect().yarn.settings.get("hadooplab.python", "")


class PackPython(LabTask):
    """Write `node-python.tar.gz`. It needs the internet, and no cluster."""

    record_name = "node-python"

    def output(self) -> luigi.LocalTarget:
        return luigi.LocalTarget(self.folder.path / ARCHIVE)

    def ingredients(self) -> dict[str, str]:
        return {"libraries": digest(portable_python.recipe())}

    def make(self, progress: Progress) -> None:
        say(f"Packing a Python for the nodes, once: {near(self.folder.path / ARCHIVE)}")
        with self.folder.scratch() as scratch:
            portable_python.build(scratch / ARCHIVE, scratch)
            self.folder.publish(self.record_name, self.new_record(), {ARCHIVE: scratch / ARCHIVE})


class UploadPython(LabTask):
    """All of a user's output folders share the copy in HDFS, which is named for its content."""

    priority = 1  # as the data's

    def requires(self) -> list[PackPython]:
        return [] if config.cluster().python_archive else [self.clone(PackPython)]

    def hdfs_folder(self) -> str:
        return f"{posixpath.dirname(self.hdfs_home())}/python/{_archive_name()}"

    def python(self) -> NodePython:
        if own := python_on_nodes():
            return NodePython(own)
        archive = f"{cluster.connect().hdfs_url}{self.hdfs_folder()}/{ARCHIVE}"
        return NodePython("python/bin/python3", archive)

    def why_due(self) -> str:
        return "" if cluster.connect().hdfs.files(self.hdfs_folder()) else "not in HDFS yet"

    def complete(self) -> bool:
        """Once it is in HDFS, the archive here is not needed."""
        with one_look():
            try:
                return not self.why_due()
            except LabError:
                return False

    def make(self, progress: Progress) -> None:
        hdfs, folder = cluster.connect().hdfs, self.hdfs_folder()
        archive = Path(config.cluster().python_archive or self.folder.path / ARCHIVE).expanduser()
        unfinished = f"{self.hdfs_home()}/_upload-python"
        staged = f"{unfinished}/{posixpath.basename(folder)}"
        hdfs.check_writable()
        hdfs.delete([unfinished])
        advance = progress.counter("upload Python", archive.stat().st_size)
        hdfs.upload({ARCHIVE: archive.resolve()}, staged, advance)
        if self.why_due():  # another run may have been quicker, and be using its copy
            hdfs.move([staged], posixpath.dirname(folder))
        hdfs.delete([unfinished])


@remembered
def _archive_name() -> str:
    if not (given := config.cluster().python_archive):
        return digest(portable_python.recipe())
    try:
        with Path(given).expanduser().open("rb") as file:  # gzip ends in a checksum of it all
            return digest(file.seek(-8, 2), file.read().hex())
    except OSError as error:
        raise LabError(f"Cannot read the python_archive {given}: {error.strerror}") from None
