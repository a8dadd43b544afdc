"""Tell one submission from a folder of them, and find the files of each."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from workflows.checker.verdict import NoAnswer
from workflows.errors import LabError
from workflows.intake import is_data_name
from workflows.storage.folder import STATE

_PART = re.compile(r"part-|.*-[mr]-[0-9]{5}")
_PACKAGE = re.compile(rb"^\W*package\s+([\w.]+)\s*;", re.MULTILINE)
_PROJECT_SIGNS = ("src", "pom.xml", "build.gradle")
_PROGRAM_SUFFIXES = (".java", ".class", ".jar", ".zip")


class Submission(NamedTuple):
    path: Path
    files: list[Path]

    @property
    def name(self) -> str:
        return decoded(os.fsencode(self.path.name))


class Submitted(NamedTuple):
    submissions: list[Submission]
    is_class: bool  # a folder of submissions


def decoded(text: bytes) -> str:
    """Sources and file names from Chinese Windows are in GBK."""
    try:
        return text.decode("utf-8-sig")
    except UnicodeDecodeError:
        return text.decode("gb18030", "replace")


def find_answers(path: Path) -> Submitted:
    is_output = (path / "_SUCCESS").is_file() or any(
        _PART.match(child.name) and child.is_file() for child in _children(path)
    )
    return _submitted(path, is_output, lambda file: True)


def find_programs(path: Path) -> Submitted:
    is_project = any((path / sign).exists() for sign in _PROJECT_SIGNS) or any(
        _is_source_root(path, file) for file in _walk(path) if file.suffix == ".java"
    )
    return _submitted(path, is_project, lambda file: file.suffix.lower() in _PROGRAM_SUFFIXES)


def parts_of(answer: Submission, job: str) -> list[Path]:
    """Of several answers in a student's folder, the one that is named after the job."""
    if not answer.path.is_dir():
        return answer.files
    outputs: dict[Path, list[Path]] = {flag.parent: [] for flag in answer.path.rglob("_SUCCESS")}
    for file in answer.files:
        if _PART.match(file.name):
            outputs.setdefault(file.parent, []).append(file)
    for folder, parts in outputs.items():  # they may have been renamed
        outputs[folder] = parts or [file for file in answer.files if file.parent == folder]
    outputs = outputs or {file: [file] for file in answer.files}
    named = [path for path in outputs if re.sub("[-_ ]", "", path.stem).lower() == job.lower()]
    if len(chosen := named or list(outputs)) != 1:
        problem = f"holds {len(outputs)} answers, and no single one is named {job}"
        raise NoAnswer("unreadable", f"{answer.name} {problem if outputs else 'holds no answer'}")
    return sorted(outputs[chosen[0]], key=_with_numbers_in_order)


def _with_numbers_in_order(file: Path) -> str:
    return re.sub("[0-9]+", lambda number: number[0].zfill(20), file.name)


def _submitted(path: Path, is_one: bool, matters: Callable[[Path], bool]) -> Submitted:
    is_class = path.is_dir() and not is_one
    submissions = [
        Submission(each, list(filter(matters, _walk(each))) if each.is_dir() else [each])
        for each in (_children(path) if is_class else [path])
    ]
    if not submissions:
        raise LabError(f"{path} holds no submission")
    return Submitted(submissions, is_class)


def _is_source_root(folder: Path, source: Path) -> bool:
    """Whether a source lies in the folder itself, or where its package puts it below it."""
    package = _PACKAGE.search(source.read_bytes()) if os.access(source, os.R_OK) else None
    below = package[1].decode().split(".") if package else []
    return source.parent in (folder, folder.joinpath(*below))


def _children(folder: Path) -> list[Path]:
    """Without hidden files, and without an output folder of the lab's own."""
    if not folder.is_dir() or not os.access(folder, os.R_OK | os.X_OK):
        return []
    children = sorted(child for child in folder.iterdir() if is_data_name(child.name))
    return [child for child in children if not os.path.lexists(child / STATE)]


def _walk(folder: Path) -> Iterator[Path]:
    for child in _children(folder):
        if child.is_file():
            yield child
        elif not child.is_symlink():
            yield from _walk(child)
