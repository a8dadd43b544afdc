"""Which reducer a key goes to, and in which order: Hadoop's partitioners and comparators."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from labjobs.runtime.sorting import sorted_by
from workflows.streaming.step import (
    COMPARATOR,
    KEY_FIELD_PARTITIONER,
    PARTITIONER,
    Step,
    refusal,
)

_PLACE = r"([1-9][0-9]*)(?:\.([0-9]+))?([nr]*)"
_KEY_OPTION = re.compile(f"-k{_PLACE}(?:,{_PLACE})?")


class KeyPart(NamedTuple):
    """What an option such as `-k2,2nr` picks from a key. It is null in a key that is too short."""

    text: pl.Expr
    flags: str


class Order:
    """The columns by which pairs are sorted, each with whether it falls."""

    def __init__(self, step: Step) -> None:
        options = step.configuration.get("mapreduce.partition.keycomparator.options")
        self.columns: dict[str, pl.Expr] = {}  # to be added to the pairs
        self.falls = {"key": False}
        if options and COMPARATOR in step.configuration:
            self.falls = {}
            for text, flags in _key_parts(options, step):
                for column in _as_number(text) if "n" in flags else [text]:
                    name = f"order{len(self.columns)}"
                    self.columns[name], self.falls[name] = column, "r" in flags

    def sort(self, pairs: pl.DataFrame, *then: str) -> pl.DataFrame:
        """Ties keep their order. A missing field is less than any other."""
        falls = [*self.falls.values(), *(False for _ in then)]
        keys = list(map(pl.col, [*self.falls, *then]))
        return sorted_by(pairs, keys, descending=falls, nulls_last=falls)


class Partitioner:
    def __init__(self, step: Step) -> None:
        self.reducers, settings = step.reducers, step.configuration
        self.hashed = pl.concat_str(pl.lit("\1"), "key")  # the hash of a Text starts from 1
        if self.reducers > 1 and settings.get(PARTITIONER) == KEY_FIELD_PARTITIONER:
            options = settings.get("mapreduce.partition.keypartitioner.options")
            if fields := step.number("num.key.fields.for.partition"):
                options = f"-k1,{fields}"
            if not options:
                raise refusal("KeyFieldBasedPartitioner with no options")
            texts = [part.text for part in _key_parts(options, step)]
            self.hashed = pl.concat_str(texts, ignore_nulls=True)

    def numbers(self, pairs: pl.DataFrame) -> pl.Expr:
        """The very partitions that Hadoop picks, so that each part file has the same lines."""
        if self.reducers == 1:
            return pl.lit(0, pl.UInt32)
        hashes = _java_hashes(pairs.select(self.hashed).to_series())
        return pl.lit(hashes) % 2**31 % self.reducers


def _java_hashes(texts: pl.Series) -> pl.Series:
    """`hash = 31 * hash + byte` over each text, in 32 bits, with bytes that have a sign."""
    lengths = texts.str.len_chars().to_numpy().astype(np.int32)
    ends = lengths.cumsum(dtype=np.int32)
    data = np.frombuffer(texts.str.join("").item().encode("latin-1"), np.int8)
    powers = np.cumprod(np.r_[1, np.full(lengths.max(initial=0), 31)], dtype=np.uint32)
    following = ends.repeat(lengths) - np.arange(1, len(data) + 1, dtype=np.int32)
    sums = np.zeros(len(data) + 1, np.uint32)
    np.cumsum(data.astype(np.uint32) * powers[following], out=sums[1:])
    return pl.Series(sums[ends] - sums[ends - lengths])


def _key_parts(options: str, step: Step) -> list[KeyPart]:
    separator = step.separator("mapreduce.map.output.key.field.separator")
    words = re.sub(r"-k\s+", "-k", options).split()
    for_all = [word for word in words if word in ("-n", "-r", "-nr")]
    parts = []
    for word in [word for word in words if word not in for_all] or ["-k1"]:
        if not (found := _KEY_OPTION.fullmatch(word)):
            raise refusal(f"the key option {word}")
        first, first_byte, flags, last, last_byte, more_flags = found.groups("")
        key, size = pl.col("key"), pl.col("key").str.len_chars().cast(int)
        start = _start_of_field(int(first), separator) + max(int(first_byte or 1), 1) - 1
        if not last:
            end = size
        elif int(last_byte or 0):
            end = _start_of_field(int(last), separator) + int(last_byte)
        else:
            end = _start_of_field(int(last) + 1, separator) - 1
        text = key.str.slice(start, (end.fill_null(size) - start).clip(0))
        parts.append(
            KeyPart(pl.when(start < size).then(text), flags + more_flags or "".join(for_all))
        )
    return parts


def _start_of_field(number: int, separator: str) -> pl.Expr:
    """Null in a key that has fewer fields."""
    mark = f"\\x{ord(separator):02x}"
    before = pl.col("key").str.extract(f"^(?:[^{mark}]*{mark}){{{number - 1}}}", 0)
    return before.str.len_chars().cast(int)


def _as_number(text: pl.Expr) -> list[pl.Expr]:
    """A number is digits, with any sign and point. So `1e3` is 1, and then the letter counts."""
    found = text.str.extract_groups(r"^(-?)([0-9]*)(?:(\.[0-9]*)|(.?))").struct
    sign, whole, fraction, letter = (found[at].fill_null("") for at in range(4))
    return [
        pl.when(text.is_not_null()).then((sign + "0" + whole).cast(pl.Int128, strict=False)),
        (sign + "0" + fraction).cast(pl.Float64),
        letter,
    ]
