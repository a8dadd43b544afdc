"""A file to take in, wherever it lies, and the glimpses by which it is judged."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import BinaryIO

CHUNK_BYTES = 1 << 20
_WINDOW_BYTES = 64 << 10
_WINDOWS = 5


@dataclass(frozen=True)
class Source:
    name: str
    size: int
    open: Callable[[], BinaryIO]  # gives a seekable file
    remote: bool = False  # reading is costly


class Unfit(Exception):
    """Why a file cannot be taken in, and the fix, worded to follow the file's name."""


def read_windows(file: BinaryIO, size: int) -> list[bytes]:
    """A small file whole. Of a large one its start, its end, and stretches evenly between."""
    if size <= _WINDOWS * _WINDOW_BYTES:
        return [file.read()]
    windows = []
    for step in range(_WINDOWS):
        offset = (size - _WINDOW_BYTES) * step // (_WINDOWS - 1)
        file.seek(offset - offset % 4)  # in step with the units of UTF-16 and UTF-32
        windows.append(file.read(_WINDOW_BYTES))
    return windows


def whole_lines(windows: list[bytes]) -> bytes:
    """The windows as one text, less the lines that their edges cut (unless that leaves none)."""
    if len(windows) == 1:
        return windows[0]
    head, *others = (window.splitlines() for window in windows)
    return b"\n".join(
        (head[:-1] or head) + [line for lines in others for line in lines[1:-1] or lines]
    )
