"""A join with a large side table takes a short cut, which must give what Polars gives."""

from unittest.mock import patch

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from labjobs.runtime.rows import as_rows

KEYS = st.lists(st.sampled_from([None, -1, 0, 1, 2, 3]), min_size=1, max_size=8)
TYPES = st.sampled_from(
    [(pl.String, pl.String), (pl.Int64, pl.Int64), (pl.Int32, pl.Int64), (pl.Float64, pl.Float64)]
)
ON = st.sampled_from(
    [
        {"on": "key"},
        {"on": ["key", "odd"]},
        {"on": pl.col("key")},
        {"left_on": "key", "right_on": "key"},
    ]
)


def table(keys, kind):
    rows = pl.DataFrame({"key": pl.Series(keys, dtype=pl.Int64).cast(kind)}).with_row_index()
    return rows.with_columns(odd=pl.col("index") % 2)


@given(KEYS, KEYS, TYPES, ON, st.sampled_from(["inner", "left", "right", "full"]), st.booleans())
def test_it_gives_the_same_rows_in_the_same_order(own, others, types, on, how, nulls_equal):
    rows, side = table(own, types[0]), table(others, types[1])
    options = {**on, "how": how, "nulls_equal": nulls_equal}
    with patch("labjobs.runtime.rows.MANY_ROWS", 0):
        found = as_rows(rows, [], is_row_by_row=True).join(as_rows(side, []), **options)
    assert found.collect().equals(rows.join(side, maintain_order="left_right", **options))
