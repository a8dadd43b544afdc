"""Any text: a row is a line that is not blank."""

import re
from collections.abc import Iterator

import polars as pl

from labjobs.datasets.base import DataSet

_LARGE_BLOCK = 8 << 20
_STRETCH = re.compile(rb".{1,2000000}[^ \t\f]*", re.DOTALL)


class Text(DataSet):
    max_line_bytes = 64 << 20

    def fields(self, lines: pl.LazyFrame) -> pl.LazyFrame:
        return lines.select("line")

    def slices(self, rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
        """A line of many megabytes, which is always its block's last, is cut between words."""
        if rows["line"].str.len_bytes().sum() <= _LARGE_BLOCK:
            yield rows
            return
        yield rows[:-1]
        for stretch in _STRETCH.finditer(rows["line"].cast(pl.Binary)[-1]):
            yield pl.DataFrame({"line": [stretch[0].decode()]})

    def _parse_spotless(self, block: bytes) -> None:
        """A text has no fields, so the CSV reader has nothing to gain."""


TEXT = Text("text", {"line": str})
