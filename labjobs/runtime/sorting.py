"""A total order, as Hadoop's TotalOrderPartitioner makes one: sample, cut into ranges, sort each.

Each boundary is a range of its own, with an odd number. Its rows are all equal, and so a key that
has half the rows needs no sorting and no memory.
"""

from base64 import b64decode, b64encode
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import polars as pl

from labjobs.runtime import frames
from labjobs.runtime.frames import (
    TEXTS,
    Frames,
    Shares,
    Spill,
    drained,
    in_batches,
    joined,
    size_of,
)
from labjobs.runtime.plan import Order

COUNTS_INPUT, ROWS_INPUT = 0, 1  # a sort's reducer first hears how many rows come before its own
_WEIGHT = "\tbytes"
_SAMPLES_IN_A_RANGE = 16
_MOST_RANGES = 64  # a range that is still too large is cut again by its reducer


def in_order(rows: pl.DataFrame, order: Order) -> pl.DataFrame:
    """Ties keep their order."""
    if not order:
        return rows
    nulls_first = [pl.col(name).is_not_null() for name, _ in order if rows[name].has_nulls()]
    descending = [is_descending for _, is_descending in order] + [False] * len(nulls_first)
    keys = [*_as_written(rows, order), *nulls_first]
    return sorted_by(rows, keys, descending, nulls_last=[False] * len(keys))


def sorted_by(
    rows: pl.DataFrame, keys: list[pl.Expr], descending: list[bool], nulls_last: list[bool]
) -> pl.DataFrame:
    """As Polars' stable sort, and several times as fast on texts."""
    rows = rows.rechunk()  # rows are gathered ten times as fast from one chunk as from many
    named = rows.select(key.alias(str(at)) for at, key in enumerate(keys))
    if pl.String not in named.dtypes:
        return rows.sort(keys, descending=descending, nulls_last=nulls_last, maintain_order=True)
    # Encoded keys compare as their bytes do. Each row's place settles ties.
    named = named.with_columns(place=pl.int_range(pl.len(), dtype=pl.UInt32))
    encoded = named._row_encode(descending=[*descending, False], nulls_last=[*nulls_last, False])
    return rows[encoded.arg_sort()]


def sample_of(rows: pl.DataFrame, order: Order) -> str:
    """Some of the rows' keys, each with the bytes that it stands for."""
    size = size_of(rows)
    count = min(size * 2 * _SAMPLES_IN_A_RANGE // frames.GROUP_BYTES + 1, rows.height)
    sample = rows.select(name for name, _ in order).sample(count, seed=size)
    weighted = sample.with_columns(pl.lit(size // count, pl.Int64).alias(_WEIGHT))
    return b64encode(frames.pack(weighted)).decode()


def boundaries_of(samples: list[str], order: Order, partitions: int = 1) -> bytes:
    """Keys that cut the sampled rows into even ranges. Empty if one range can hold them."""
    if not samples:
        return b""
    keys = in_order(joined(frames.unpack(b64decode(each)) for each in samples), order)
    total = int(keys[_WEIGHT].sum())
    count = min(2 * total // frames.GROUP_BYTES + 1, max(_MOST_RANGES, partitions))
    if count == 1:
        return b""
    places = pl.Series([total * at // count for at in range(1, count)])
    edges = keys[keys[_WEIGHT].cum_sum().search_sorted(places, "right")]
    return frames.pack(edges.select(_as_written(edges, order)).unique(maintain_order=True))


def cut(rows: pl.DataFrame, boundaries: pl.DataFrame, order: Order) -> Shares:
    """Each range that has rows, with its rows."""
    keys = rows.select(_as_written(rows, order))
    both = pl.concat([boundaries, keys], how="vertical_relaxed")
    # Polars' own encoding for sorts, in which any keys compare as their bytes do.
    encoded = both._row_encode(
        descending=[is_descending for _, is_descending in order],
        nulls_last=[False] * len(order),
        output="binary",
    )
    edges, own = encoded[: boundaries.height], encoded[boundaries.height :]
    below = edges.search_sorted(own, "left")
    is_edge = own == edges.gather(below.clip(upper_bound=boundaries.height - 1))
    return frames.by_number(rows, 2 * below + is_edge)


def sorted_frames(
    rows: Frames, order: Order, scratch: Path, are_equal: bool = False
) -> Iterator[pl.DataFrame]:
    """Any number of rows in order, in bounded memory."""
    batches, held = in_batches(rows, frames.GROUP_BYTES // 4), list[pl.DataFrame]()
    for batch in batches:
        held.append(batch)
        if size_of(*held[:-1]) >= frames.GROUP_BYTES:
            break
    else:
        yield in_order(joined(drained(held)), order)
        return
    if are_equal or not order:
        yield from chain(drained(held), batches)
    else:
        with Spill(scratch) as ranges:
            count = _spill_ranges(chain(drained(held), batches), order, ranges, scratch)
            for number in range(count):
                if number in ranges.places:
                    yield from sorted_frames(ranges.frames(number), order, scratch, number % 2 == 1)


def _spill_ranges(batches: Frames, order: Order, ranges: Spill, scratch: Path) -> int:
    """Gives their number. No batch outlives this call, so none is held while they are sorted."""
    with Spill(scratch) as unsorted:
        samples = []
        for batch in batches:
            unsorted.add(None, batch)
            samples += [sample_of(batch, order)] if batch.height else []
        boundaries = frames.unpack(boundaries_of(samples, order))
        for batch in unsorted.frames(None):
            for number, share in cut(batch, boundaries, order):
                ranges.add(number, share)
    return 2 * boundaries.height + 1


def _as_written(rows: pl.DataFrame, order: Order) -> list[pl.Expr]:
    """A line shows neither an enum's own order, nor whether a text is null or empty."""
    schema = rows.schema
    return [
        pl.col(name).cast(pl.String).fill_null("") if schema[name] in TEXTS else pl.col(name)
        for name, _ in order
    ]
