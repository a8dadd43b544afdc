"""Catch a job whose answer would depend on how its input happens to be cut.

Early in its run, a user's job is given the same real rows in two ways that an engine is free to
choose between. If the answers differ, the job is refused.
"""

import math
import re
from collections import Counter
from collections.abc import Callable
from functools import cache
from itertools import zip_longest

import polars as pl
import polars.selectors as cs

from labjobs.definition import mentioned_by
from labjobs.runtime.calling import Calls, Frame, JobFailed
from labjobs.runtime.frames import joined, size_of
from labjobs.runtime.grouping import hash_of
from labjobs.runtime.plan import Step
from labjobs.runtime.reports import ACROSS_KEYS
from labjobs.runtime.sorting import in_order

_TRIALS = 3  # of each method in each process
_ENOUGH_ROWS = 2000  # after a trial on so many, there is no other
_MOST_ROWS = 20_000
_MOST_BYTES = 64 << 20
_SHOWN_ROWS = 3
_DIGITS = 9  # of a float, that do not depend on the order of a sum
_SAMPLING = {"sample", "shuffle", "gather_every", "random", "default_rng"}
_LIMIT = re.compile(r"(?:len: |length=|_k\(\[dyn int: |[<>]=? \(?(?:dyn int: )?)([0-9]+)")
_ADDS_NO_ROWS = r"(?!.*explode) *(?:SELECT|SORT BY|FILTER|FROM|WITH_COLUMNS|\[).*\n"
_LAST_LIMIT = re.compile(rf"(?:{_ADDS_NO_ROWS})* *SLICE\[offset: -?[0-9]+, len: ([0-9]{{1,9}})\]")

_CURES = {
    "map": (
        "It gets one block of rows at a time, so head, unique, top_k, a mean or a count of "
        "distinct values see only that block. Let it turn each row into pairs, and do the rest in "
        "reduce."
    ),
    "combine": (
        "It may run any number of times, or never, so reduce must not be able to tell. For a mean, "
        "combine a sum and a count, and divide in reduce. For a count, map count=ONE and add those "
        "up. Filter totals only in reduce. Or leave combine out."
    ),
    "reduce": (ACROSS_KEYS),
    "join": " If that only shrinks one side of a join, make it that input's combine.",
    "expression": (
        "It gets some of the rows at a time, so write it for each row by itself, with no sum, "
        "maximum or mean."
    ),
    "map's order": (
        "Only the order of the rows differs. To order them, make the job a Sort. To join side "
        "data, put the rows on the left: rows.join(table)."
    ),
    "order": (
        "Rows from an earlier step come in no set order. Set sort_values, or sort in reduce, by "
        "enough columns to break every tie."
    ),
    "format_rows": "It gets some of the rows at a time, and may only respell each by itself.",
}

Answer = Callable[[], pl.DataFrame]


class Refused(JobFailed):
    """The trial's verdict."""


class _TooLarge(Exception):
    """An answer that would not fit in memory."""


# A sound job may fail on rows that are repeated or left out. The real run shows real errors.
_NO_VERDICT = (JobFailed, pl.exceptions.PolarsError, _TooLarge)


def _without_verdict_on_errors[**Arguments](
    trial: Callable[Arguments, None],
) -> Callable[Arguments, None]:
    def tolerant(*arguments: Arguments.args, **named: Arguments.kwargs) -> None:
        try:
            trial(*arguments, **named)
        except Refused:
            raise
        except _NO_VERDICT:
            pass

    return tolerant


@_without_verdict_on_errors
def try_map(calls: Calls, step: Step, name: str, rows: pl.DataFrame) -> None:
    """Also tries the combiner, if the pairs of this input are all that `reduce` needs."""
    method = calls.job.method_for("map", name)
    if not rows.height or not _is_due(calls, f"map {name}", rows.height):
        return
    is_alone = step.role == "reduce" and len(step.inputs) == 1
    if method and not _samples(calls, method, "reduce"):
        with calls.running():
            row_bytes = max(size_of(rows) / rows.height, calls.loaded.growth.get(name, 0))
            limit = _largest_limit(calls.query(method, rows.head(1)), _MOST_BYTES / row_bytes)
        blocks = _unevenly(rows.head(_MOST_ROWS), limit)

        def finished(some: list[pl.DataFrame]) -> pl.DataFrame:
            pairs = joined(calls.map(name, block) for block in some)
            if is_alone:
                return _reduced(calls, step, {name: pairs})
            return _summed(calls, name, pairs) if step.role == "reduce" else pairs

        problem = f"{method} gives an answer that depends on how its input is cut into blocks"
        whole = "in one block", cache(lambda: finished([joined(blocks)]))
        cut = f"in {len(blocks)} blocks", cache(lambda: finished(blocks))
        is_joined = step.role == "reduce" and not is_alone
        _compare(problem, whole, cut, _CURES["map"] + _CURES["join"] * is_joined)
        if step.role == "map" and (step.is_order_seen or not step.rearranges):
            _compare(problem, whole, cut, _CURES["map's order"], in_any_order=False)
    if is_alone:
        _try_combine(calls, step, name, {name: calls.map(name, rows.head(_MOST_ROWS))})
    elif step.role == "map":
        _try_format(calls, calls.map(name, rows.head(_MOST_ROWS)))


@_without_verdict_on_errors
def try_reduce(calls: Calls, step: Step, group: dict[str, Frame]) -> None:
    inputs = {name: each for name, each in group.items() if isinstance(each, pl.DataFrame)}
    height = sum(each.height for each in inputs.values())
    if not height or not _is_due(calls, "reduce", height) or _samples(calls, "reduce"):
        return
    with calls.running():
        limit = _largest_limit(calls.reducing(inputs))
    inputs = _some_pairs(calls, inputs, max(_MOST_ROWS, 2 * limit))
    if len(inputs) > 1:
        for name in inputs:
            _try_combine(calls, step, name, inputs)
    whole = "all at once", cache(lambda: _reduced(calls, step, inputs))
    if calls.keys:
        _try_keys_apart(calls, step, inputs)
        _try_keys_apart(calls, step, _with_twins(calls, inputs))
    if step.unordered:
        turned = inputs | {name: inputs[name].reverse() for name in step.unordered}
        _compare(
            "reduce gives an answer that depends on the order of its pairs",
            ("in one order", whole[1]),
            ("in reverse", lambda: _reduced(calls, step, turned)),
            _CURES["order"],
            in_any_order=not step.is_order_seen,
        )
    _try_format(calls, whole[1]())


def row_limit(calls: Calls, group: dict[str, Frame]) -> int | None:
    """The most rows that one call of `reduce` can give, if it ends in a `head` or a `top_k`.

    With a key, more rows than that in all prove a mistake, however few keys each call has.
    """
    with calls.running():
        plan = calls.reducing(group).explain(optimized=False)
    found = _LAST_LIMIT.match(plan)
    return int(found[1]) if found and calls.keys else None


def _try_keys_apart(calls: Calls, step: Step, inputs: dict[str, pl.DataFrame]) -> None:
    def in_shares() -> pl.DataFrame:
        shares = (_share(calls, inputs, 3, number) for number in range(3))
        some = [each for each in shares if any(pairs.height for pairs in each.values())]
        return _in_result_order(step, joined(_reduced(calls, step, e) for e in some or [inputs]))

    _compare(
        "reduce gives an answer that depends on which keys it gets together",
        ("all at once", lambda: _reduced(calls, step, inputs)),
        ("in 3 groups of keys", in_shares),
        _CURES["reduce"],
    )


def _with_twins(calls: Calls, inputs: dict[str, pl.DataFrame]) -> dict[str, pl.DataFrame]:
    """Three keys with the same values. Real keys that share a value may never meet in one call."""
    keys = joined(pairs.select(calls.keys) for pairs in inputs.values())
    for pairs in inputs.values():  # those that every input has come first
        keys = joined([keys.join(pairs, on=calls.keys, how="semi", maintain_order="left"), keys])
    keys = keys.unique(maintain_order=True).head(3)
    return {
        name: pairs.join(keys.head(1), on=calls.keys, how="semi", maintain_order="left")
        .head(_ENOUGH_ROWS)
        .drop(calls.keys)
        .join(keys, how="cross", maintain_order="left_right")[pairs.columns]
        for name, pairs in inputs.items()
    }


def _try_combine(calls: Calls, step: Step, name: str, inputs: dict[str, pl.DataFrame]) -> None:
    """Also with one key for all pairs, since a key may recur only far apart in the input."""
    method, pairs = calls.job.method_for("combine", name), inputs[name].head(_MOST_ROWS)
    if not method or not pairs.height or _samples(calls, method, "reduce"):
        return
    _try_combining(calls, step, name, inputs, _unevenly(pairs, 0))
    # One that drops a single pair may have a threshold, which only many pairs would pass.
    is_dropping = calls.combine(name, pairs.head(1)).is_empty()
    many = _MOST_BYTES // 2 * pairs.height // size_of(pairs) if is_dropping else 0
    if calls.keys:
        pairs = pairs.with_columns(pl.col(calls.keys).first())
    _try_combining(calls, step, name, inputs, _unevenly(pairs, many))


def _try_combining(
    calls: Calls, step: Step, name: str, inputs: dict[str, pl.DataFrame], blocks: list[pl.DataFrame]
) -> None:
    def combined() -> pl.DataFrame:
        first, second, *others = blocks
        twice = calls.combine(name, joined([calls.combine(name, first), second]))
        once = [calls.combine(name, each) for each in others[:2]]
        return _reduced(calls, step, inputs | {name: joined([twice, *once, *others[2:]])})

    _compare(
        f"{calls.job.method_for('combine', name)} changes the answer",
        ("without it", lambda: _reduced(calls, step, inputs | {name: joined(blocks)})),
        ("with it", combined),
        _CURES["combine"],
    )


@_without_verdict_on_errors
def try_expression(calls: Calls, method: str, rows: pl.DataFrame) -> None:
    """That of `until` or `partition`, which must look at each row by itself."""
    if not rows.height or not _is_due(calls, method, rows.height):
        return
    blocks = _unevenly(rows.head(_MOST_ROWS), 0)
    with calls.running():
        is_total = joined(blocks).select(calls.expression(method)).height == 1
        is_total &= bool(calls.expression(method).meta.root_names())
    if is_total:
        raise Refused(f"{method} gives one value for all rows. {_CURES['expression']}")
    _compare(
        f"{method} gives an answer that depends on which rows it gets together",
        ("all at once", lambda: calls.evaluate(method, joined(blocks)).to_frame()),
        ("in blocks", lambda: joined(calls.evaluate(method, each).to_frame() for each in blocks)),
        _CURES["expression"],
        in_any_order=False,
    )


def _try_format(calls: Calls, rows: pl.DataFrame) -> None:
    if calls.job.defines("format_rows") and rows.height:
        if name := calls.job.number_column:
            rows = rows.select(pl.int_range(1, pl.len() + 1).alias(name), pl.all())
        blocks = _unevenly(rows.head(_MOST_ROWS), 0)
        _compare(
            "format_rows gives an answer that depends on which rows it gets together",
            ("all at once", lambda: calls.formatted(joined(blocks))),
            (f"in {len(blocks)} blocks", lambda: joined(map(calls.formatted, blocks))),
            _CURES["format_rows"],
            in_any_order=False,
        )


def _samples(calls: Calls, *methods: str) -> bool:
    """Whether chance is meant to have a part in them."""
    return bool(
        _SAMPLING & mentioned_by((getattr(calls.job, n, None) for n in methods), texts=False)
    )


def _is_due(calls: Calls, what: str, rows: int) -> bool:
    trials = calls.loaded.trials
    if trials[what] >= _TRIALS:
        return False
    trials[what] += _TRIALS if rows >= _ENOUGH_ROWS else 1
    return True


def _largest_limit(query: pl.LazyFrame, most: float = math.inf) -> int:
    """Such as the 100,000 of `head(100_000)`, which only so many rows show to be a mistake."""
    plan = query.explain(optimized=False)
    has_limit = re.search(r"SLICE|slice\(|_k\(|rank\(|ROW INDEX|int_range|cum_", plan)
    limits = map(int, _LIMIT.findall(plan) if has_limit else ())
    return max((limit for limit in limits if limit < most), default=0)


def _unevenly(rows: pl.DataFrame, more_than: int) -> list[pl.DataFrame]:
    """Blocks of unlike sizes that have some rows in common, as real blocks may."""
    third = rows.height // 3 + 1
    blocks = [rows.slice(third), rows.head(1), rows.head(third), rows.head(third // 2 + 1)]
    blocks += [rows] * (more_than // rows.height + bool(more_than))
    return [block for block in blocks if block.height]


def _some_pairs(
    calls: Calls, inputs: dict[str, pl.DataFrame], most: int
) -> dict[str, pl.DataFrame]:
    """About so many keys, and a few pairs of each."""
    if not calls.keys:
        return {name: pairs.head(most) for name, pairs in inputs.items()}
    keys = max(pairs.n_unique(calls.keys) if pairs.height else 1 for pairs in inputs.values())
    if keys > most:
        inputs = _share(calls, inputs, keys // most, 0, seed=8)
    is_early = pl.int_range(pl.len()).over(calls.keys) < max(most // keys, 4)
    return {name: pairs.filter(is_early) for name, pairs in inputs.items()}


def _share(
    calls: Calls, inputs: dict[str, pl.DataFrame], count: int, number: int, seed: int = 7
) -> dict[str, pl.DataFrame]:
    """Of few keys, each share gets some."""
    hashes = {name: hash_of(pairs, calls.keys, seed) for name, pairs in inputs.items()}
    chosen = pl.concat(hashes.values()).unique().sort().gather_every(count, number).implode()
    return {name: pairs.filter(hashes[name].is_in(chosen)) for name, pairs in inputs.items()}


def _reduced(calls: Calls, step: Step, inputs: dict[str, pl.DataFrame]) -> pl.DataFrame:
    held, size = [], 0
    for rows in calls.reduce({name: calls.in_values_order(each) for name, each in inputs.items()}):
        held.append(rows)
        if (size := size + size_of(rows)) > _MOST_BYTES:
            raise _TooLarge
    return _in_result_order(step, joined(held))


def _in_result_order(step: Step, rows: pl.DataFrame) -> pl.DataFrame:
    return in_order(rows, [each for each in step.order if each[0] in rows])


def _summed(calls: Calls, name: str, pairs: pl.DataFrame) -> pl.DataFrame:
    """One side of a join cannot be reduced alone. Its combiner, or partial sums, stand in."""
    if calls.job.method_for("combine", name):
        return calls.combine(name, pairs)
    numbers = [
        each.name for each in pairs if each.dtype.is_numeric() and each.name not in calls.keys
    ]
    others = [column for column in pairs.columns if column not in numbers]
    return (pairs.group_by(others) if others else pairs).sum() if numbers else pairs


def _compare(
    problem: str,
    one: tuple[str, Answer],
    other: tuple[str, Answer],
    cure: str,
    in_any_order: bool = True,
) -> None:
    try:
        answers = one[1](), other[1]()
    except _NO_VERDICT:
        return
    if answers[0].equals(answers[1]):
        return
    rounded = (each.with_columns(cs.float().round_sig_figs(_DIGITS)) for each in answers)
    lines = [[tuple(map(str, row)) for row in each.iter_rows()] for each in rounded]
    if in_any_order:
        common = Counter(lines[0]) & Counter(lines[1])
        lines = [sorted((Counter(each) - common).elements()) for each in lines]
    rows = max(each.height for each in answers)
    differing = [pair for pair in zip_longest(*lines) if pair[0] != pair[1]]
    if not differing or _is_rounding(differing, rows):
        return
    shown = (
        f"  {label} ({answer.height:,} rows): "
        + _listed([pair[at] for pair in differing if pair[at]])
        for at, ((label, _), answer) in enumerate(zip((one, other), answers, strict=True))
    )
    raise Refused(f"{problem}. On a trial with some of the rows:\n" + "\n".join([*shown, cure]))


def _listed(rows: list[tuple[str, ...]]) -> str:
    return "; ".join(", ".join(row)[:120] for row in rows[:_SHOWN_ROWS]) or "no such rows"


def _is_rounding(differing: list[tuple[tuple[str, ...], ...]], rows: int) -> bool:
    """Floats that are added in another order differ a little, and now and then round otherwise."""
    rounded = 0
    for one, other in differing:
        if one is None or other is None or len(one) != len(other):
            return False
        for a, b in zip(one, other, strict=True):
            if a == b:
                continue
            if not all(re.fullmatch(r"-?[0-9]+(\.[0-9]+|(\.[0-9]+)?e.*)", each) for each in (a, b)):
                return False
            gap, digits = abs(float(a) - float(b)), max(len(x.partition(".")[2]) for x in (a, b))
            if gap > max(1e-9, max(abs(float(a)), abs(float(b))) * (1e-5 if digits > 5 else 1e-9)):
                if gap > 1.01 * 10.0**-digits:
                    return False
                rounded += 1
    return rounded <= rows // 5 + 1
