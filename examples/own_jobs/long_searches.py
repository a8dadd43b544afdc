import polars as pl

from labjobs import ONE, SOGOU, Count
from workflows import task_for


class LongSearches(Count):
    """Who types long keywords, and how often?"""

    source = SOGOU
    key = "uid"
    longer_than: int = 15

    def map(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        long = rows.filter(pl.col("keyword").str.len_chars() > self.longer_than)
        return long.select("uid", count=ONE)


task_for(LongSearches)
