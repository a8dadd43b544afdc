"""Two jobs on a format of one's own, the second with two steps, and a task that runs both."""

import polars as pl
from units import celsius

from labjobs import ONE, Count, Delimited, Job
from workflows import Suite

READINGS = Delimited("readings", {"station": str, "day": str, "fahrenheit": float}, separator=",")


class HottestDays(Job):
    """How hot did it get at each station?"""

    source = READINGS
    key = "station"

    def map(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        return rows.select("station", celsius=celsius(pl.col("fahrenheit")))

    def reduce(self, pairs: pl.LazyFrame) -> pl.LazyFrame:
        return pairs.group_by("station").max()

    combine = reduce


class StationsByHeat(Count):
    """How many stations peaked in each band of ten degrees?"""

    source = HottestDays()
    key = "band"

    def map(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        return rows.select(band=(pl.col("celsius") // 10 * 10).cast(int), count=ONE)


class RunWeather(Suite):
    members = (HottestDays, StationsByHeat)
