"""A temporary folder beside the cluster's `hadoop` command, which may be in a container."""

import io
import re
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import PurePosixPath

from workflows.checker.program import Files
from workflows.checker.submissions import decoded
from workflows.checker.verdict import NoAnswer
from workflows.cluster.command import HadoopCommand
from workflows.errors import LabError

_COMPILE = (
    'cd "$1" && mkdir classes && exec "${JAVA_HOME:+$JAVA_HOME/bin/}javac" '
    "-J-XX:TieredStopAtLevel=1 -J-Dfile.encoding=UTF-8 -encoding UTF-8 -g -nowarn -proc:none "
    '-cp "$("$2" classpath)" -d classes */*.java'
)
_NOT_FOUND = 127
_LINES_SHOWN = 30


@dataclass(frozen=True)
class Workbench:
    command: HadoopCommand
    path: str

    def put(self, name: str, content: bytes) -> None:
        self.command.shell('cat > "$1"', f"{self.path}/{name}", given=content)

    def compile(self, sources: Files) -> dict[str, bytes]:
        """Class files for the cluster's Java, by name."""
        folder, archive = f"{self.path}/build", io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w") as tar:
            for number, (name, source) in enumerate(sources.items()):
                text = decoded(source).encode()
                member = tarfile.TarInfo(f"{number}/{PurePosixPath(name).name}")
                member.size = len(text)
                tar.addfile(member, io.BytesIO(text))
        unpack = 'rm -rf "$1" && mkdir "$1" && tar -xmf - -C "$1"'
        self.command.shell(unpack, folder, given=archive.getvalue())
        arguments = ["-c", _COMPILE, "sh", folder, self.command.program]
        status, lines = self.command.run(arguments, program="sh")
        if status == _NOT_FOUND:
            raise LabError("CheckJar needs javac beside `hadoop`: point JAVA_HOME at a JDK")
        if status:
            errors = (re.sub("^[0-9]+/", "", line) for line in lines[:_LINES_SHOWN])
            raise NoAnswer("not compiled", "\n".join(errors))
        packed = self.command.shell('tar -cf - -C "$1/classes" .', folder)
        with tarfile.open(fileobj=io.BytesIO(packed)) as tar:
            found = ((member.name.removeprefix("./"), tar.extractfile(member)) for member in tar)
            return {name: file.read() for name, file in found if file}


@contextmanager
def workbench(command: HadoopCommand) -> Iterator[Workbench]:
    path = command.shell('mktemp -d "${TMPDIR:-/tmp}/hadoop-lab-check.XXXXXX"').decode().strip()
    try:
        yield Workbench(command, path)
    finally:
        command.shell('rm -rf "$1"', path)
