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
        """There are few endings, so rows are counted first and tidied afterwards."""
        email = pl.col("email")
        endings = rows.group_by(email.str.slice(email.str.find("@", literal=True))).len()
        return endings.select(
            domain=email.str.extract("(@[^@]*)$").str.to_lowercase(), count=ONE * pl.col("len")
        )
