"""Any text: a row is a line that is not blank."""

import polars as pl

from labjobs.datasets.base import DataSet


class Text(DataSet):
    max_line_bytes = 64 << 20

    def fields(self, lines: pl.LazyFrame) -> pl.LazyFrame:
        return lines.select("line")

    def _parse_spotless(self, block: bytes) -> None:
        """A text has no fields, so the CSV reader has nothing to gain."""


TEXT = Text("text", {"line": str})
