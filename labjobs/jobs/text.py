"""The lab's job on a text."""

import polars as pl

from labjobs import ONE, TEXT, Count


class WordCount(Count):
    """How often does each word occur?

    Words are cut only at space, tab, CR, LF and form feed, so case and punctuation count.
    """

    source = TEXT
    key = "word"

    def map(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        spaced = pl.col("line").str.replace_many(["\t", "\f"], [" ", " "])
        words = rows.select(word=spaced.str.split(" ").explode())
        return words.filter(pl.col("word") != "").select("word", count=ONE)
