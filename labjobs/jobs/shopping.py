"""The lab's job on the shopping log."""

import polars as pl

from labjobs import ONE, SHOPPING, Count


class EmailDomains(Count):
    """How many purchases came from each email domain?

    The domain starts at the address's last @ and is counted in lower case. The lab's published
    Java prints @sodu.com for @sohu.com; this job does not.
    """

    source = SHOPPING
    key = "domain"

    def map(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        spellings = rows.select(host=pl.col("email").str.split("@").list.last(), count=ONE)
        counted = spellings.group_by("host").sum()  # so that few rows are left to lower-case
        return counted.select(domain="@" + pl.col("host").str.to_lowercase(), count="count")
