"""Where the gain on Hadoop comes from, worked out from two other sections."""

from collections.abc import Iterator

from benchmarks.bench import Bench
from benchmarks.figures import Row, speedup
from benchmarks.sections.hadoop import IN_TURN
from benchmarks.timing import Failed, Pass


def gains(bench: Bench, pairs: int) -> Iterator[Row]:
    """From the medians of `hadoop` and `hadoop-alone`. Each step sets the time with one more gain
    (under Ours) against the time without it, and the three steps multiply to the whole."""
    together, alone = bench.saved("hadoop"), bench.saved("hadoop-alone")
    if not (together and alone):
        raise Failed("It needs `hadoop` and `hadoop-alone`, with the same --scale and --jobs")
    default, tuned = (row for row in alone if row["work"] == IN_TURN)
    for work, after, against, before in (
        ("Hadoop tuning: Java tuned, in turn", tuned["peer"], "Java default", default["peer"]),
        ("The jobs' own code: ours, in turn", tuned["ours"], "Java tuned, in turn", tuned["peer"]),
        ("Shared scans: ours, together", together[0]["ours"], "ours, in turn", tuned["ours"]),
        ("The whole", together[0]["ours"], "Java default", default["peer"]),
    ):
        yield speedup(work, [Pass(after)], against, [Pass(before)])
