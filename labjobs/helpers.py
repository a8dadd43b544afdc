"""Common steps of a job. Each means what its name says, and is quicker than the plain way."""

import re
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any, cast

import polars as pl

from labjobs.job import Job

_LARGE_BLOCK = 8 << 20
_STRETCH = re.compile(rb".{1,2000000}[^ \t\f]*", re.DOTALL)


def words(text: str | pl.Expr) -> pl.Expr:
    """The list of a text's words, which are cut at spaces, tabs and form feeds."""
    spaced = _column(text).str.replace_all("[\t\f]", " ")
    return spaced.str.split(" ").list.filter(pl.element() != "")


def is_blank(text: str | pl.Expr) -> pl.Expr:
    """Whether a text has no character above U+0020, so that Java's `trim` would leave nothing."""
    text = _column(text)
    suspects = pl.when(text < "!").then(text)  # a comparison is quicker than a pattern
    return suspects.str.contains(r"^[\x00-\x20]*$").fill_null(text.is_null())


def from_last(mark: str, text: str | pl.Expr, lower_case: bool = False) -> pl.Expr:
    """A text from its last `mark` on, or null if it has none."""

    def finished(endings: pl.Series) -> pl.Series:
        """Few of them differ, so the slow part is done once for each."""
        distinct = endings.unique()
        last = distinct.str.extract(f"(?s)^.*({pl.escape_regex(mark)}.*)")
        last = last.str.to_lowercase() if lower_case else last
        return endings if last.equals(distinct) else endings.replace(distinct, last)

    text = _column(text)
    from_first = text.str.slice(text.str.find(mark, literal=True))
    return from_first.map_batches(finished, pl.String, is_elementwise=True)


def largest(count: int, values: str | pl.Expr) -> pl.Expr:
    """The `count` largest distinct values, largest first."""
    values = _column(values)
    # Removing duplicates is slow, so what a quick look shows to be too small goes first.
    cut_off = values.top_k(count + 1000).unique().sort(descending=True).slice(count - 1, 1).first()
    candidates = values.filter(cut_off.is_null() | (values >= cut_off))
    return candidates.unique().top_k(count).sort(descending=True)


def only_rows_containing[Map: Callable[..., pl.LazyFrame]](name: str) -> Callable[[Map], Map]:
    """Give `map` only the rows whose column `name` contains the job's parameter `name`.

    Unlike a filter within `map`, this search is shared with the other jobs of a scan.
    """

    def decorate(method: Map) -> Map:
        @wraps(method)
        def searching(job: Job, rows: pl.LazyFrame, **side_data: pl.LazyFrame) -> pl.LazyFrame:
            matches = pl.col(name).str.contains(getattr(job, name), literal=True)
            return method(job, rows.filter(matches), **side_data)

        vars(searching)["search"] = name, searching
        return cast(Map, searching)

    return decorate


def searched_column(job: Job, input_name: str = "") -> str:
    """The column that `only_rows_containing` names, if that is the first to see the rows."""
    method = getattr(type(job), job.method_for("map", input_name), None)
    column, searching = getattr(method, "search", ("", None))  # `wraps` copies this outwards
    return column if searching is method and not job.defines("blocks_of") else ""


def cut_long_lines(job: Any, rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """As `blocks_of`: cut a line of many megabytes, always its block's last, between words."""
    if rows["line"].str.len_bytes().sum() <= _LARGE_BLOCK:
        yield rows
        return
    yield rows[:-1]
    for stretch in _STRETCH.finditer(rows["line"].cast(pl.Binary)[-1]):
        yield rows[-1:].with_columns(line=pl.Series([stretch[0].decode()]))


def _column(column: str | pl.Expr) -> pl.Expr:
    return pl.col(column) if isinstance(column, str) else column
