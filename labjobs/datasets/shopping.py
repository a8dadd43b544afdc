"""The shopping log: `id-email-item-millis`, where only the address may hold hyphens."""

import polars as pl

from labjobs.datasets.base import DataSet


class ShoppingLog(DataSet):
    separator = "-"
    pads_integers = True

    def fields(self, lines: pl.LazyFrame) -> pl.LazyFrame:
        parts = pl.col("parts").list
        cut = lines.with_columns(parts=pl.col("line").str.split("-")).with_columns(
            id=parts.first(),
            item=parts.get(-2, null_on_oob=True),
            millis=pl.when(parts.len() >= 4).then(parts.last()),
        )
        email = pl.col("line").str.strip_prefix(pl.col("id") + "-")
        email = email.str.strip_suffix(pl.format("-{}-{}", "item", "millis"))
        return cut.select("id", email.alias("email"), "item", "millis")

    def faults(self) -> dict[str, pl.Expr]:
        no_domain = ~pl.col("email").str.contains("@", literal=True)
        return {"no @ in the address": no_domain, **super().faults()}


SHOPPING = ShoppingLog("shopping", {"id": int, "email": str, "item": str, "millis": int})
