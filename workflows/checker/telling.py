"""Verdicts for the terminal, and for an instructor's spreadsheet."""

import csv
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from workflows.checker.verdict import KINDS

Facts = Mapping[str, Any]

_UNSEEN = re.compile("[\0-\x08\x0b-\x1f\x7f-\xa0\u200b-\u200f\u2028-\u202e\ufeff]")
# What a spreadsheet would take for a formula, a number, a date or a truth value.
_NOT_TEXT = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]|[\d\s.,:/%$()eE+-]+$|(?i:true|false)$")


def summary(verdict: Facts) -> str:
    if verdict["verdict"] == "right":
        return f"{verdict['lines']:,} line{'s' * (verdict['lines'] != 1)}"
    counts = (f"{n:,} {kind.replace('_', ' ')}" for kind, n in verdict["counts"].items() if n)
    return ", ".join(counts) or str(verdict["message"]).partition("\n")[0]


def describe(verdict: Facts, examples_of_a_kind: int) -> str:
    lines = [f"{verdict['submission']}: {verdict['verdict']}"]
    if verdict["message"]:
        lines += [f"  {line}" for line in verdict["message"].splitlines()]
    else:
        lines[0] += f" ({summary(verdict)})"
    for kind in KINDS:
        examples = [example for example in verdict["examples"] if example["kind"] == kind]
        for example in examples[:examples_of_a_kind]:
            lines += _example(example)
    return _UNSEEN.sub(lambda found: ascii(found[0])[1:-1], "\n".join(lines))


def _example(example: Facts) -> Iterator[str]:
    label = example["kind"].replace("_", " ")
    for side in ("expected", "got", "after"):
        if example[side] is not None:
            yield f"  {label:<13}{side:<9}{_visible(example[side])}"
            label = ""
    for row in example["rows"]:
        remark = "  (filtered out)" * row["filtered_out"]
        yield f"  {'':<13}{'from':<9}{row['file']}:{row['line']}  {_visible(row['text'])}{remark}"


def _visible(line: str) -> str:
    ends_shown = re.sub("^ +| +$", lambda spaces: "␣" * len(spaces[0]), line)
    return ends_shown.replace("\t", "⇥") or "(an empty line)"


def write_csv(check: Facts, path: Path) -> None:
    """With a BOM, without which Excel garbles Chinese."""
    with path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
        table = csv.writer(file)
        table.writerow(["submission", "job", "verdict", "lines", *KINDS, "detail"])
        for verdict in check["verdicts"]:
            first = " ".join(line.strip() for e in verdict["examples"][:1] for line in _example(e))
            name, detail = map(_as_text, (verdict["submission"], verdict["message"] or first))
            counts = map(verdict["counts"].get, KINDS)
            table.writerow(
                [name, check["job"], verdict["verdict"], verdict["lines"], *counts, detail]
            )


def _as_text(cell: str) -> str:
    return f"'{cell}" if _NOT_TEXT.match(cell) else cell
