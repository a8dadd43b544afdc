"""One 64-bit integer on each line."""

import polars as pl

from labjobs.datasets.base import DataSet


class Numbers(DataSet):
    pads_integers = True

    def fields(self, lines: pl.LazyFrame) -> pl.LazyFrame:
        return lines.select(number="line")


NUMBERS = Numbers("numbers", {"number": int})
