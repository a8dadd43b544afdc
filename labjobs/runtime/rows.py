"""The frame that a job's methods get. It differs from Polars' own only in its defaults.

Rows keep their order, so that a result has the same bytes however it was computed, and constants
are repeated for each row, as a mapper that emits a constant pair would.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, ClassVar

import polars as pl

_FEW_ROWS = 64
MANY_ROWS = 400_000  # more than a block has


class _AnyLazyFrame(type):
    def __instancecheck__(cls, value: object) -> bool:
        """Polars joins two frames only if one is an instance of the other's class."""
        return isinstance(value, pl.LazyFrame)


class Rows(pl.LazyFrame, metaclass=_AnyLazyFrame):
    key: ClassVar[frozenset[str]] = frozenset()  # by which the result is sorted afterwards
    repeats_constants: ClassVar[bool] = False
    is_in_files: ClassVar[bool] = False  # too large for memory
    has_many_rows: ClassVar[bool] = False

    def select(self, *columns: Any, **named: Any) -> pl.LazyFrame:
        chosen = super().select(*columns, **named)
        given = [each for some in (*columns, *named.values()) for each in _each_of(some)]
        if self.repeats_constants and given and all(map(_is_constant, given)):
            return self.with_columns(*columns, **named).select(chosen.collect_schema().names())
        return chosen

    def join(self, other: pl.LazyFrame, *on: Any, **options: Any) -> pl.LazyFrame:
        options.setdefault("maintain_order", "left_right")
        other = other.lazy()
        how = on[1] if on[1:] else options.get("how", "inner")
        if self.is_in_files and options["maintain_order"] == "left_right" and how != "full":
            # That order would have Polars hold the right side, which may be the large one.
            few = self.head(_FEW_ROWS + 1).collect()
            if 0 < few.height <= _FEW_ROWS and how in ("inner", "left", "cross"):
                options["maintain_order"] = "right_left"
                each = [row.lazy().join(other, *on, **options) for row in few.iter_slices(1)]
                return self._like(pl.concat(each, parallel=False))
        is_lookup = self.repeats_constants and getattr(other, "has_many_rows", False)
        if is_lookup and how in ("inner", "left") and "validate" not in options:
            rows = self.collect(engine="in-memory")
            key, *_ = _each_of(on[0] if on else options.get("on"))
            return self._like(rows.lazy().join(_likely_matches(other, rows, key), *on, **options))
        return super().join(other, *on, **options)

    def unique(self, *subset: Any, **options: Any) -> pl.LazyFrame:
        return super().unique(*subset, **{"keep": "first", "maintain_order": True, **options})

    def sort(self, *by: Any, **options: Any) -> pl.LazyFrame:
        return super().sort(*by, **{"maintain_order": True, **options})

    def group_by(self, *by: Any, **options: Any) -> Any:
        columns = [each for some in by for each in _each_of(some)]
        is_by_key = not options and all(isinstance(c, str) and c in self.key for c in columns)
        groups = super().group_by(*by, **{"maintain_order": not is_by_key, **options})
        return _Groups(groups, self._like)

    def _like(self, frame: pl.LazyFrame) -> pl.LazyFrame:
        frame.__class__ = type(self)
        return frame


def _likely_matches(table: pl.LazyFrame, rows: pl.DataFrame, key: object) -> pl.LazyFrame:
    """Else Polars builds a hash table of all of a large side table, again for each block."""
    if not isinstance(key, str) or key not in rows:
        return table
    if rows.schema[key] != table.collect_schema().get(key):  # equal values may hash differently
        return table
    hashed = pl.col(key).hash().cast(pl.UInt32, wrap_numerical=True)
    return table.filter(hashed.is_in(rows.select(hashed.implode()).to_series()))


class _Groups:
    """Polars' groups, whose frames are `Rows` again."""

    def __init__(self, groups: Any, like: Callable[[pl.LazyFrame], pl.LazyFrame]) -> None:
        self.groups = groups
        self.like = like

    def __getattr__(self, name: str) -> Callable[..., Any]:
        def call(*arguments: Any, **named: Any) -> Any:
            answer = getattr(self.groups, name)(*arguments, **named)
            is_frame = isinstance(answer, pl.LazyFrame)
            return self.like(answer) if is_frame else _Groups(answer, self.like)

        return call


def as_rows(
    frame: pl.DataFrame | pl.LazyFrame, key: list[str], is_row_by_row: bool = False
) -> pl.LazyFrame:
    """Pairs that come as a query lie in files."""
    is_in_files = isinstance(frame, pl.LazyFrame) and not is_row_by_row
    has_many_rows = isinstance(frame, pl.DataFrame) and frame.height > MANY_ROWS
    rows = frame.lazy().clone()
    rows.__class__ = _kind(
        key=frozenset(key),
        repeats_constants=is_row_by_row,
        is_in_files=is_in_files,
        has_many_rows=has_many_rows,
    )
    return rows


@cache
def _kind(**settings: object) -> type[Rows]:
    """Polars passes a frame's class on to the next frame, but not its attributes."""
    return type("Rows", (Rows,), settings)


def _each_of(columns: Any) -> list[Any]:
    return list(columns) if isinstance(columns, list | tuple) else [columns]


def _is_constant(column: Any) -> bool:
    if not isinstance(column, pl.Expr):
        return isinstance(column, int | float)
    if column.meta.root_names() or column.meta.has_multiple_outputs():
        return False
    try:  # `pl.len()` names no column either
        one, two = (pl.DataFrame({"\t": [0] * rows}).select(column) for rows in (1, 2))
    except pl.exceptions.PolarsError:
        return False
    return one.height == 1 and "\t" not in one and one.equals(two)
