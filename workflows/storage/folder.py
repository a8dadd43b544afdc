"""The output folder, and the records that say what in it is ours and what is current."""

import dataclasses
import json
import os
import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import chain, count, filterfalse
from pathlib import Path
from typing import Any

from workflows.errors import LabError
from workflows.fingerprint import digest
from workflows.storage.identity import checksum, remember_checksum
from workflows.storage.identity import identity as identity
from workflows.terminal import near, say

STATE = ".lab"
EDITED = "edited"
FORMAT = 2


@dataclass
class Record:
    """What one task made. With no ingredients, it only claims the files as ours."""

    ingredients: dict[str, str] = field(default_factory=dict)
    files: dict[str, list[int] | None] = field(default_factory=dict)
    in_hdfs: dict[str, str] = field(default_factory=dict)  # folder -> identity
    about: dict[str, list[int] | None] = field(default_factory=dict)  # files that are not ours
    facts: dict[str, Any] = field(default_factory=dict)
    run: str = ""
    started: float = 0
    finished: float = 0
    checksums: dict[str, str] = field(default_factory=dict)  # of `files`
    format: int = FORMAT

    @property
    def fingerprint(self) -> str:
        return digest(self.ingredients)


@dataclass(frozen=True)
class OutputFolder:
    path: Path

    @property
    def state(self) -> Path:
        return self.path / STATE

    def record(self, name: str) -> Record:
        try:
            stored = json.loads(self._record_path(name).read_bytes())
        except FileNotFoundError, NotADirectoryError, ValueError:
            return Record()
        if stored["format"] > FORMAT:
            raise LabError(f"{self.path} was written by a newer hadoop-lab: upgrade this one")
        return Record(**stored)

    def records(self, kind: str) -> dict[str, Record]:
        """The finished records named `<kind>/<name>` whose files are untouched, by name."""
        names = sorted(path.stem for path in (self.state / "records" / kind).glob("*.json"))
        found = {name: self.record(f"{kind}/{name}") for name in names}
        return {name: record for name, record in found.items() if self.is_intact(record)}

    def record_names(self) -> list[str]:
        top = self.state / "records"
        return [path.relative_to(top).with_suffix("").as_posix() for path in top.rglob("*.json")]

    def is_intact(self, record: Record) -> bool:
        is_superseded = any(identity(Path(file)) != known for file, known in record.about.items())
        return bool(record.ingredients) and not is_superseded and not self.changed_files(record)

    def changed_files(self, record: Record) -> list[str]:
        """Those that were edited or deleted."""
        return [file for file in record.files if not self._is_as_written(file, record)]

    def edited_files(self, record: Record) -> list[str]:
        """Those that now hold someone's own work."""
        changed = (file for file in self.changed_files(record) if not file.startswith(f"{STATE}/"))
        return [file for file in changed if (self.path / file).exists()]

    def _is_as_written(self, file: str, record: Record) -> bool:
        """The bytes are read only if the status leaves doubt, as in a copy of the folder."""
        path, written = self.path / file, record.files[file]
        if not written or not (now := identity(path)) or now[0] != written[0]:
            return False
        return now == written or (path.is_file() and checksum(path) == record.checksums.get(file))

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder on the same disk, so that finished files are published by renaming them."""
        (self.state / "scratch").mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(
            dir=self.state / "scratch", ignore_cleanup_errors=True
        ) as path:
            yield Path(path)

    def publish(
        self,
        name: str,
        record: Record,
        files: Mapping[str, Path] = {},
        checksums: Mapping[str, str] = {},
    ) -> None:
        """Move finished files into place. Killed at any point, this leaves no false record.

        `checksums` are those that the caller took while writing. Any other file is read.
        """
        old = self.record(name)
        for file in files.keys() - old.files.keys():
            if os.path.lexists(self.path / file):
                raise LabError(
                    f"{self.path / file} was not written by hadoop-lab, so it is left alone: "
                    "move it away, or choose another --output-dir"
                )
        sums = {file: checksums.get(file) or checksum(path) for file, path in files.items()}
        self._delete_files(old)
        claimed = {file: identity(path) for file, path in files.items()}
        self._write(name, Record(files=claimed, checksums=sums))
        for file, finished in files.items():
            (self.path / file).parent.mkdir(parents=True, exist_ok=True)
            finished.rename(self.path / file)
            remember_checksum(self.path / file, sums[file])
        placed = {file: identity(self.path / file) for file in files}
        ended = record.finished or time.time()
        self._write(name, dataclasses.replace(record, files=placed, checksums=sums, finished=ended))

    def remove(self, name: str) -> None:
        """Delete a record and the files that it claims."""
        record = self.record(name)
        self._delete_files(record)
        for file in record.files:
            for parent in Path(file).parents[:-1]:
                with suppress(OSError):  # not empty
                    (self.path / parent).rmdir()
        self._record_path(name).unlink(missing_ok=True)

    def set_aside(self, name: str) -> None:
        """Move a record's files to `outdated/`, where nobody takes them for current."""
        record = self.record(name)
        self._keep_edited(record)
        present = [file for file in record.files if (self.path / file).is_file()]
        places = {f"outdated/{file.split('/', 1)[-1]}": file for file in present}
        if places or record.in_hdfs:
            files = {place: self.path / file for place, file in places.items()}
            sums = {place: record.checksums.get(file, "") for place, file in places.items()}
            self.publish(f"outdated/{name}", Record(), files, sums)
        self.remove(name)

    def _delete_files(self, record: Record) -> None:
        self._keep_edited(record)
        for file in record.files:
            (self.path / file).unlink(missing_ok=True)

    def _keep_edited(self, record: Record) -> None:
        """Move edited files to `edited/`, where nothing is ever deleted or overwritten."""
        for path in map(self.path.joinpath, self.edited_files(record)):
            names = chain([path.name], (f"{path.stem}-{n}{path.suffix}" for n in count(2)))
            kept = next(filterfalse(os.path.lexists, (self.path / EDITED / n for n in names)))
            kept.parent.mkdir(exist_ok=True)
            path.rename(kept)
            say(f"{near(path)} had been edited. It is kept as {near(kept)}")

    def note_failure(self, name: str, message: str) -> None:
        (self.state / "failures").mkdir(parents=True, exist_ok=True)
        (self.state / "failures" / name).write_text(message, "utf-8", "backslashreplace")

    def failures(self) -> dict[str, str]:
        """What failed in the present or the last run, and why."""
        notes = sorted((self.state / "failures").glob("*"))
        return {note.name: note.read_text("utf-8") for note in notes}

    def sweep(self) -> None:
        """Delete what an earlier run left unfinished. Only for the holder of the folder's lock."""
        for leftovers in ("scratch", "failures"):
            shutil.rmtree(self.state / leftovers, ignore_errors=True)

    def _record_path(self, name: str) -> Path:
        return self.state / "records" / f"{name}.json"

    def _write(self, name: str, record: Record) -> None:
        path = self._record_path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(".part")
        unfinished.write_text(json.dumps(vars(record) | {"format": FORMAT}))
        unfinished.replace(path)
