"""The lab's job on the random numbers."""

from typing import Annotated

import polars as pl

from labjobs import NUMBERS, Job


class TopN(Job):
    """Which are the largest numbers?

    A number that occurs several times is listed once. Numbers have 64 bits.
    """

    source = NUMBERS
    top: Annotated[int, "how many numbers to list"] = 10

    def __post_init__(self) -> None:
        if not 1 <= self.top <= 10_000_000:
            raise ValueError("--top must be between 1 and 10,000,000")

    def map(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        """Removing duplicates is slow, so first drop what a quick look shows to be too small."""
        number = pl.col("number")
        largest = number.top_k(self.top + 1000).unique().sort(descending=True)
        cut_off = largest.slice(self.top - 1, 1).first()
        return rows.filter(cut_off.is_null() | (number >= cut_off))

    def reduce(self, pairs: pl.LazyFrame) -> pl.LazyFrame:
        return pairs.unique().sort("number", descending=True).head(self.top)

    combine = reduce
