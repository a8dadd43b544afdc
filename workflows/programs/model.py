"""A program, what is built from it, its input, and where it runs."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple
from xml.etree import ElementTree

from workflows.fingerprint import digest
from workflows.programs.outcome import Outcome

DEFAULT_ARGS = "{input} {output}"
SETTINGS = "hadoop-lab-scratch.xml"  # as in java/Scratch.java
_THEN = "--hadoop-lab-then"  # as in java/Launcher.java
_SPLITS = 3
_SHORTEST_STEM = 3

Files = Mapping[str, bytes]


class Choices(NamedTuple):
    """What a user can say about a program."""

    names: tuple[str, ...] = ()  # of its job or exercise, after which its driver may be named
    main_class: str = ""  # several, with commas between, run in turn
    args: str = DEFAULT_ARGS
    libjars: tuple[Path, ...] = ()
    others: tuple[str, ...] | None = None  # in a project for several exercises: their names


@dataclass(frozen=True)
class Input:
    """The files of the folder `{input}`, by their names in it."""

    files: Mapping[str, Path]
    tables: Sequence[str] = ()  # the data sets, if several. A file's name starts with its own.

    @cached_property
    def size(self) -> int:
        return sum(file.stat().st_size for file in self.files.values())

    def filled(self, word: str, scratch: str) -> list[str]:
        """An argument, with paths in place of `{input}` and the like."""
        if word == "{inputs}":
            return [f"{scratch}/input/{name}" for name in self.files]
        places = {table: f"input/{self._pattern(table)}" for table in self.tables}
        places |= {name: name for name in re.findall(r"\{(input|output|between-\d+)\}", word)}
        for name, place in places.items():
            word = word.replace(f"{{{name}}}", f"{scratch}/{place}")
        return [word]

    def _pattern(self, table: str) -> str:
        names = [name for name in self.files if name.startswith(table)]
        return names[0] if len(names) == 1 else f"{table}*"

    def named(self, name: str) -> list[str]:
        """The files that an author's own name stands for: `order.txt` for `orders-0.txt`."""
        if name in self.files:
            return [name]
        stem = PurePosixPath(name).stem.lower().removesuffix("s")
        alike = [each for each in self.files if each.lower().startswith(stem)]
        return alike if len(stem) >= _SHORTEST_STEM else []


@dataclass(frozen=True)
class Build:
    """What java/Launcher.java runs."""

    calls: list[list[str]]  # each a class and its arguments, as `Input.filled` takes them
    jar: Files = field(default_factory=dict)
    beside: Files = field(default_factory=dict)  # in the working folder of driver and tasks
    file_names: frozenset[str] = frozenset()  # the last part of each path that it may name
    tells_tables_apart: bool = False
    has_static_state: bool = False
    risks: Sequence[str] = ()  # ways in which it could leave a cluster's scratch space
    commands: Sequence[str] = ()  # that would build and run it by hand, with placeholders

    def arguments(self, given: Input, scratch: str) -> list[str]:
        words = (word for call in self.calls for word in (*call, _THEN))
        return [filled for word in words for filled in given.filled(word, scratch)]

    def files_beside(self, given: Input) -> Files:
        """A copy of the input in a project is only its author's sample."""
        return {name: content for name, content in self.beside.items() if name not in given.files}

    def settings(self, given: Input, trial: Trial) -> dict[str, Any]:
        """Those that are the same wherever it runs. java/Inputs.java reads the lists of files."""
        tables = {name: files for name in self.file_names if (files := given.named(name))}
        lists = {f"opened.{name}": [f"files/{name}"] for name in self.files_beside(given)}
        is_picky = self.tells_tables_apart or len(set(map(tuple, tables.values()))) > 1
        for name, files in tables.items():
            for use in ("opened", "table") if is_picky else ("opened",):
                lists[f"{use}.{name}"] = [f"input/{file}" for file in files]
        settings: dict[str, Any] = {f"hadooplab.{k}": "//".join(v) for k, v in lists.items()}
        settings["hadooplab.combines"] = str(trial.combines).lower()
        settings["mapreduce.input.fileinputformat.input.dir.recursive"] = "true"
        if trial.splits:
            settings["mapreduce.input.fileinputformat.split.maxsize"] = max(
                given.size // _SPLITS, 16
            )
            settings["mapreduce.job.maps"] = _SPLITS  # the old API's way to ask
        return settings


class Trial(NamedTuple):
    """How a build is run this time."""

    label: str
    seconds: int
    splits: bool = True  # several, however small the input
    combines: bool = True


class Bench(ABC):
    """Where one program is built and run. Its methods raise NoAnswer for the program's faults."""

    python = "python3"  # as its tasks start it

    @abstractmethod
    def compile(self, sources: Files, libraries: Files) -> tuple[str, Files]:
        """What `javac` complained of, or else the classes."""

    @abstractmethod
    def shell(self, script: str, files: Files) -> tuple[int, str]:
        """The status and output of a brief script, in a folder with these files."""

    @abstractmethod
    def run(self, build: Build, given: Input, trial: Trial, into: Path) -> Outcome:
        """The output is copied into the new folder `into`."""


class Place(ABC):
    """Where programs run."""

    name: str  # container or cluster
    at_once = 1
    is_steady = True  # whether a crash is always the program's own fault

    @abstractmethod
    def bench(self, input_bytes: int) -> AbstractContextManager[Bench]: ...

    @abstractmethod
    def close(self) -> None:
        """End whatever is running. May be called from any thread."""


@dataclass(frozen=True)
class Program(ABC):
    kind: str  # Java, streaming or mrjob
    drivers: list[str]  # classes or scripts, in the order in which they run
    sources: Mapping[str, str]  # only those that it needs
    project: Mapping[str, Path]  # its other files, by their paths in the submission
    choices: Choices
    remark: str  # which driver was taken, if there were several

    @abstractmethod
    def build(self, bench: Bench) -> Build: ...

    @property
    def likeness(self) -> str:
        """The same for copies of one program, whatever their file names and layout."""
        return digest(sorted(re.sub(r"\s+", "", text) for text in self.sources.values()))

    def files_named(self, names: Iterable[str]) -> dict[str, bytes]:
        """Of two files with one name, the one that is higher in the project."""
        wanted = set(names)
        deepest_first = sorted(self.project, key=lambda name: -name.count("/"))
        found = {PurePosixPath(name).name: self.project[name] for name in deepest_first}
        return {name: file.read_bytes() for name, file in found.items() if name in wanted}


def file_names(texts: Iterable[str]) -> frozenset[str]:
    """The last part of whatever could be a path."""
    words = (word for text in texts for word in re.split("[,=#\x01]", text))
    names = (re.split(r"[/\\]", word.rstrip("/\\"))[-1] for word in words)
    return frozenset(name for name in names if re.fullmatch(r"\w[\w .()-]{0,99}", name))


def settings_file(settings: Mapping[str, Any]) -> bytes:
    configuration = ElementTree.Element("configuration")
    for name, value in settings.items():
        setting = ElementTree.SubElement(configuration, "property")
        is_final = name.startswith(("fs.", "hadooplab."))  # against files that a driver adds
        for tag, text in {"name": name, "value": value, "final": str(is_final).lower()}.items():
            ElementTree.SubElement(setting, tag).text = str(text)
    return bytes(ElementTree.tostring(configuration))
