"""One 64-bit integer on each line."""

import polars as pl

from labjobs.datasets.base import DataSet


class Numbers(DataSet):
    def fields(self, line: pl.Expr) -> pl.Expr:
        return pl.struct(number=line.str.strip_chars(" \t"))


NUMBERS = Numbers("numbers", {"number": int})
