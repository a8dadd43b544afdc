"""An archive that lies beside its own unpacked files holds their rows a second time."""

import re
from collections.abc import Iterable
from pathlib import PurePath

from labjobs.datasets.base import DataSet
from workflows import intake
from workflows.storage.identity import checksum_of
from workflows.terminal import say

_PACKED = re.compile(r"(\.(gz|bz2|xz|zip|tar|tgz|tbz2?|txz))+$", re.IGNORECASE)


class Copies:
    """Compares each file in an archive with the input that lies where it would be unpacked."""

    def __init__(
        self,
        inputs: Iterable[tuple[intake.Source, intake.Form]],
        dataset: DataSet,
        encoding: str | None,
    ) -> None:
        self._dataset, self._encoding = dataset, encoding
        self._plain = {
            PurePath(source.name): (source, form) for source, form in inputs if not form.packed
        }
        self._unpacked: dict[PurePath, tuple[str, str]] = {}  # place -> name and checksum

    def is_copy(self, archive: intake.Source, name: str, checksum: str) -> bool:
        """Whether a file in the archive, whose clean lines have this checksum, counts already."""
        within = name.removeprefix(archive.name)[1:]
        place = PurePath(_PACKED.sub("", archive.name), within)
        beside = PurePath(archive.name).parent / within
        other = self._plain_at(place) or self._plain_at(beside) or self._unpacked.get(place)
        if other is None:
            self._unpacked[place] = name, checksum
            return False
        if other[1] == checksum:
            say(f"{name} is left out, since {other[0]} holds the same lines")
        else:
            say(f"{name} and {other[0]} differ, so both count")
        return other[1] == checksum

    def _plain_at(self, place: PurePath) -> tuple[str, str] | None:
        if place not in self._plain:
            return None
        source, form = self._plain[place]
        members = intake.convert(source, form, self._dataset, self._encoding)
        return source.name, checksum_of(chunk for each in members for chunk in each.chunks)
