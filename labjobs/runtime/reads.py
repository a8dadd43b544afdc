"""What a user's job reads beside its rows: environment variables and files.

A task notes each with a digest of what it found. The client refuses a result for which it finds
something else, and runs the job again once any of them has changed.
"""

import glob
import hashlib
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any

from labjobs.runtime.loading import USERS_OWN

VARIABLE = "$"  # starts the name of one; any other name is a path
_LIBRARIES = tuple({sys.prefix, sys.base_prefix, "<frozen"})
_SYSTEM = (*(f"{each}{os.sep}lib" for each in _LIBRARIES), "/proc/", "/sys/", "/dev/", "/etc/")
_PATH_EVENTS = {"open", "os.listdir", "os.scandir", "sqlite3.connect"}

_watching: dict[int, dict[str, str]] = {}  # by thread
_written: set[str] = set()


def state_of(name: str) -> str:
    """A digest of the variable, file, folder or glob as it is here and now. Empty if missing."""
    found = hashlib.sha256()
    if name.startswith(VARIABLE):
        if (value := os.environ.get(name[1:])) is None:
            return ""
        found.update(os.fsencode(value))
        return found.hexdigest()[:16]
    paths = [name] if os.path.lexists(name) else sorted(glob.glob(name))  # noqa: PTH207
    for path in map(Path, paths):
        if path.is_dir():
            found.update(os.fsencode("/".join(sorted(each.name for each in path.iterdir()))))
        elif path.is_file() and os.access(path, os.R_OK):
            with path.open("rb") as file:
                found.update(hashlib.file_digest(file, "sha256").digest())
    return found.hexdigest()[:16] if paths else ""


@contextmanager
def watching(reads: dict[str, str], polars_too: bool) -> Iterator[None]:
    """Note in `reads` what the user's code reads meanwhile. Seeing into Polars slows Python."""
    _install()
    thread, profiler = threading.get_ident(), sys.getprofile()
    _watching[thread] = reads
    sys.setprofile(_on_call if polars_too else profiler)
    try:
        yield
    finally:
        sys.setprofile(profiler)
        _watching.pop(thread, None)


@cache
def _install() -> None:
    class Environment(type(os.environ)):  # type: ignore[misc]
        def __getitem__(self, name: str) -> str:
            if _watching and _is_for_the_user(sys._getframe(1), through_libraries=False):
                _note(VARIABLE + name)
            return str(super().__getitem__(name))

    os.environ.__class__ = Environment
    sys.addaudithook(_on_event)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event in _PATH_EVENTS and _watching and isinstance(arguments[0], str | os.PathLike):
        if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
            _written.add(os.fspath(arguments[0]))
        else:
            _note_path(arguments[0], sys._getframe(1))


def _on_call(frame: FrameType, event: str, argument: object) -> None:
    """Polars opens its files outside Python."""
    if event == "call" and frame.f_code.co_name.startswith(("read_", "scan_")):
        source = frame.f_locals.get("source")
        for each in source if isinstance(source, list) else [source]:
            if isinstance(each, str | os.PathLike) and "://" not in str(each):
                _note_path(os.path.expanduser(each), frame.f_back)  # noqa: PTH111


def _note_path(path: str | os.PathLike[str], frame: FrameType | None) -> None:
    name = os.fspath(path)
    is_data = not name.startswith(_SYSTEM) and name not in _written
    if is_data and _is_for_the_user(frame, through_libraries=True):
        _note(os.path.join(".", name) if name.startswith(VARIABLE) else name)  # noqa: PTH118


def _note(name: str) -> None:
    """A function that Polars calls runs on one of its threads, and may be any job's."""
    thread = threading.get_ident()
    for reads in [_watching[thread]] if thread in _watching else list(_watching.values()):
        if name not in reads:
            reads[name] = state_of(name)


def _is_for_the_user(frame: FrameType | None, through_libraries: bool) -> bool:
    """Whether the nearest caller that is no library is the user's code, and not an import."""
    while frame:
        home, file = frame.f_globals.get("__name__") or "", frame.f_code.co_filename
        if USERS_OWN in frame.f_globals:
            return True
        if home.startswith(("labjobs.", "workflows.", "importlib.", "zipimport", "linecache")):
            return False
        if not (file.startswith(_LIBRARIES) or "site-packages" in file):
            return True
        if not through_libraries and home not in ("os", "collections.abc"):
            return False
        frame = frame.f_back
    return False
