"""What a check finds. These go into `run.json` as they are."""

from dataclasses import dataclass, field

KINDS = ("missing", "extra", "different", "out_of_order")
EXAMPLES = 5  # of each kind


class NoAnswer(Exception):
    """A submission gave nothing to compare. It costs the other submissions nothing."""

    def __init__(self, verdict: str, message: str) -> None:
        super().__init__(message)
        self.verdict = verdict


@dataclass
class InputRow:
    file: str
    line: int
    text: str
    filtered_out: bool  # by the job's map step


@dataclass
class Example:
    kind: str
    expected: str | None = None
    got: str | None = None
    after: str | None = None  # the line that `got` should not follow
    rows: list[InputRow] = field(default_factory=list)


@dataclass
class Verdict:
    verdict: str  # right or wrong; else unreadable, not compiled, refused, crashed or timed out
    message: str = ""
    lines: int | None = None
    counts: dict[str, int] = field(default_factory=dict)  # by kind
    examples: list[Example] = field(default_factory=list)
