"""Tell which form a file has, and convert it to the canonical one."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import IO, NamedTuple

from labjobs.datasets.base import DataSet
from labjobs.datasets.text import Text
from workflows.errors import LabError
from workflows.intake import charsets
from workflows.intake.archives import Archive, packing
from workflows.intake.blocks import map_ahead, utf8_blocks
from workflows.intake.kinds import kind_of
from workflows.intake.layout import Layout
from workflows.intake.recognition import recognise_layout
from workflows.intake.source import CHUNK_BYTES, Source, Unfit, read_windows, whole_lines

_NOT_TEXT = {
    (b"%PDF-",): "a PDF document. Save it as plain text",
    (
        b"\xd0\xcf\x11\xe0",
    ): "an office document, such as .xls or .doc. Save it as CSV or plain text",
    (b"{\\rtf",): "an RTF document. Save it as plain text",
    (b"Rar!\x1a", b"7z\xbc\xaf", b"\x28\xb5\x2f\xfd"): "a RAR, 7z or zstd file. Unpack it first",
    (b"\x89PNG", b"\xff\xd8\xff", b"\x7fELF"): "a binary file. Give a text file",
}
_CONTROLS = bytes([*range(9), *range(14, 27), *range(28, 32)])
_HOLE = re.compile(rb"\0{16,}")  # what a crash leaves in a log: one bad row


@dataclass(frozen=True)
class Form:
    description: str
    encoding: str | None = None  # None while all that was seen is ASCII
    layout: Layout | None = None  # None if the lines are canonical
    packed: bool = False

    @property
    def canonical(self) -> bool:
        """Whether the scan can read the file as it is."""
        return not self.packed and self.layout is None and self.encoding in (None, charsets.UTF8)


class Member(NamedTuple):
    name: str
    description: str
    chunks: Iterator[bytes]  # to be read to the end before the next member is asked for


def examine(source: Source, dataset: DataSet, encoding: str | None) -> Form:
    """Judge a file by a few windows. Only a local one that seems all ASCII is read through."""
    with _naming(source.name), source.open() as file:
        given = charsets.named(encoding) if encoding else None
        windows = read_windows(file, source.size)
        if kind := packing(windows[0]):
            next(Archive(source.name, file).files())  # refuses a workbook, for one
            return Form(f"{kind} file", packed=True)
        found = _encoding(windows, given)
        if (
            found is None
            and len(windows) > 1
            and not source.remote
            and str in dataset.columns.values()
        ):
            file.seek(0)
            found = _encoding_further_on(file)
        return _form(windows, found, dataset)


def convert(source: Source, form: Form, dataset: DataSet, encoding: str | None) -> Iterator[Member]:
    """Each data file in the source, with one canonical line for each of its lines."""
    with _naming(source.name), source.open() as file:
        if not form.packed:
            chunks = _canonical(source.name, _chunks(file), form, dataset)
            yield Member(source.name, form.description, chunks)
            return
        given = charsets.named(encoding) if encoding else None
        for name, stream in Archive(source.name, file).files():
            with _naming(name):
                head = stream.read(CHUNK_BYTES)
                windows = read_windows(io.BytesIO(head), len(head))
                inner = _form(windows, _encoding(windows, given), dataset)
            chunks = _canonical(name, chain([head], _chunks(stream)), inner, dataset)
            yield Member(name, f"{inner.description}, in a {form.description}", chunks)


def _encoding(windows: list[bytes], given: str | None) -> str | None:
    head = windows[0]
    for signatures, complaint in _NOT_TEXT.items():
        if head.startswith(signatures):
            raise Unfit(f"is {complaint}.")
    if declared := charsets.declared(head, given):
        head = b"".join(charsets.to_utf8(iter([head]), declared))
    if _controls(head) > max(4, len(head) // 20):
        rest = _HOLE.sub(b"", head)
        if 2 * len(rest) < len(head) or _controls(rest) > max(4, len(rest) // 20):
            raise Unfit("is a binary file. Give a text file, or name its --encoding if it is one.")
    return declared or charsets.recognise(whole_lines(windows))


def _controls(text: bytes) -> int:
    return len(text) - len(text.translate(None, _CONTROLS))


def _encoding_further_on(file: IO[bytes]) -> str | None:
    for chunk in _chunks(file):
        if not chunk.isascii() and (found := charsets.recognise(chunk + file.read(CHUNK_BYTES))):
            return found
    return None


def _form(windows: list[bytes], encoding: str | None, dataset: DataSet) -> Form:
    layout, description = None, "text"
    if not isinstance(dataset, Text):
        decoded = [b"".join(charsets.to_utf8(iter([one]), encoding or "utf-8")) for one in windows]
        layout, description = recognise_layout(whole_lines(decoded), kind_of(dataset))
    if encoding:
        description += f", {charsets.title(encoding)}"
    return Form(description, encoding, layout)


def _canonical(name: str, chunks: Iterator[bytes], form: Form, dataset: DataSet) -> Iterator[bytes]:
    with _naming(name):
        blocks = utf8_blocks(chunks, form.encoding, dataset.max_line_bytes)
        if form.layout:
            blocks = map_ahead(partial(form.layout.rewrite, dataset=dataset), blocks)
        yield from blocks


def _chunks(stream: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(stream.read, CHUNK_BYTES), b"")


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except Unfit as complaint:
        raise LabError(f"{name} {complaint}") from None
    except OSError as error:
        raise LabError(f"{name} cannot be read: {error}. Check it and run again.") from error
