"""The shopping log: `id-email-item-millis`, where only the address may hold hyphens."""

import polars as pl

from labjobs.datasets.base import DataSet


class ShoppingLog(DataSet):
    separator = "-"
    pads_integers = True

    def fields(self, line: pl.Expr) -> pl.Expr:
        parts = line.str.split("-")
        id_, item, millis = (parts.list.get(at, null_on_oob=True) for at in (0, -2, -1))
        email = line.str.strip_prefix(id_ + "-").str.strip_suffix(pl.format("-{}-{}", item, millis))
        is_whole = parts.list.len() >= 4
        return pl.struct(id=id_, email=email, item=item, millis=pl.when(is_whole).then(millis))

    def faults(self) -> dict[str, pl.Expr]:
        no_domain = ~pl.col("email").str.contains("@", literal=True)
        return {"no @ in the address": no_domain, **super().faults()}


SHOPPING = ShoppingLog("shopping", {"id": int, "email": str, "item": str, "millis": int})
