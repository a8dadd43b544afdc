"""The shopping log: `id-email-item-millis`, where only the address may hold hyphens."""

import polars as pl

from labjobs.datasets.base import DataSet


class ShoppingLog(DataSet):
    separator = "-"

    def fields(self, line: pl.Expr) -> pl.Expr:
        parts = line.str.split("-")
        parts = pl.when(parts.list.len() >= 4).then(parts)
        first, item, millis = (parts.list.get(at) for at in (0, -2, -1))
        around = first.str.len_chars() + item.str.len_chars() + millis.str.len_chars() + 3
        email = line.str.slice(first.str.len_chars() + 1, line.str.len_chars() - around)
        return pl.struct(id=first, email=email, item=item, millis=millis)

    def faults(self) -> dict[str, pl.Expr]:
        no_domain = ~pl.col("email").str.contains("@", literal=True)
        return {"no @ in the address": no_domain, **super().faults()}


SHOPPING = ShoppingLog("shopping", {"id": int, "email": str, "item": str, "millis": int})
