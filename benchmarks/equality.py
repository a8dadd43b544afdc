"""Whether a peer's results are ours, up to what Hadoop leaves open."""

import hashlib
from collections.abc import Hashable, Iterator
from itertools import groupby
from operator import methodcaller
from pathlib import Path

import polars as pl

from benchmarks.timing import Failed

_LISTS_OF_VALUES = {"KeywordRecords", "MorningSearchers"}
_IN_ANY_ORDER = {"RankOrderUsers", "KeywordCounts", "SplitScan", "EmailDomains", "WordCount"}
_IN_ANY_ORDER |= {"OrderJoin"}
_MAY_END_IN_TABS = {"SortByRank", "PageViews", "TopN"}
_WITH_SIX_DECIMALS = {"TfIdf", "PageRank", "KMeans"}

Answer = int | pl.DataFrame


def _parts(result: Path) -> list[Path]:
    return sorted(result.glob("part-*")) if result.is_dir() else [result]


def _lines(result: Path) -> Iterator[bytes]:
    for part in _parts(result):
        with part.open("rb") as file:
            lines = map(methodcaller("removesuffix", b"\n"), file)
            yield from map(methodcaller("removesuffix", b"\t"), lines)


def digest(job: str, result: Path) -> int:
    """Of a file or a folder of parts, a line at a time. It holds within one process.

    Hashes are added up where order is open, and chained where it is not. They are of whole lines:
    sums of tuples' hashes collide when values change places.
    """
    lines = _lines(result)
    hashes: Iterator[int]
    if job in _LISTS_OF_VALUES:
        lists = (line.split(b"\t") for line in lines)
        return sum(hash(b"\t".join([key, *sorted(values)])) for key, *values in lists)
    if job in _IN_ANY_ORDER:
        return sum(hash(line) + 1 for line in lines)  # an empty line hashes to 0
    if job not in _MAY_END_IN_TABS:
        whole = hashlib.sha1()
        for part in _parts(result):
            whole.update(part.read_bytes())
        return hash(whole.digest())
    if job == "SortByRank":
        ties = groupby(lines, lambda line: line.rpartition(b"\t")[2])
        hashes = (sum(map(hash, tied)) for _, tied in ties)
    else:
        hashes = map(hash, lines)
    chained = 0
    for each in hashes:
        chained = hash((chained, each))
    return chained


def _answer(job: str, result: Path) -> Answer:
    if job not in _WITH_SIX_DECIMALS:
        return digest(job, result)
    text = b"".join(part.read_bytes() for part in _parts(result))
    return pl.read_csv(text, separator="\t", has_header=False, quote_char=None, infer_schema=False)


def _are_equal(one: Answer, other: Answer) -> bool:
    if isinstance(one, pl.DataFrame) and isinstance(other, pl.DataFrame):
        return one.shape == other.shape and all(map(_are_close, one, other, strict=False))
    return bool(one == other)


def _are_close(one: pl.Series, other: pl.Series) -> bool:
    """Six decimals may be off by one in the last."""
    gap = (one.cast(float, strict=False) - other.cast(float, strict=False)).abs()
    return ((one == other) | (gap < 1.5e-6)).fill_null(False).all()


class Answers:
    """Our first result for each input and job, which every later one must match."""

    def __init__(self) -> None:
        self._first: dict[tuple[Hashable, str], Answer] = {}

    def has(self, data: Hashable, job: str) -> bool:
        return (data, job) in self._first

    def note_ours(self, data: Hashable, job: str, result: Path) -> None:
        found = _answer(job, result)
        if not _are_equal(self._first.setdefault((data, job), found), found):
            raise Failed(f"Two of our own runs differ in {job}")

    def check(self, peer: str, data: Hashable, job: str, result: Path) -> None:
        if not _are_equal(self._first[data, job], _answer(job, result)):
            raise Failed(f"{peer} differs from ours in {job}, so its time does not count")
