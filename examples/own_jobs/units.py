import polars as pl


def celsius(fahrenheit: pl.Expr) -> pl.Expr:
    return ((fahrenheit - 32) / 1.8).round(1)
