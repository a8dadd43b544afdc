"""From a submission to its verdict."""

import dataclasses
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from workflows.checker.compare import compare
from workflows.checker.data import Data
from workflows.checker.shape import Shape
from workflows.checker.submissions import Submission
from workflows.checker.tracing import trace
from workflows.checker.verdict import NoAnswer, Verdict

_SHOWN_CHARACTERS = 400

Answering = Callable[[Submission, Path], list[Path]]  # its parts, which may be put in that folder


def judge(
    submission: Submission, answering: Answering, shape: Shape, data: Data, scratch: Path
) -> dict[str, Any]:
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        try:
            verdict = compare(shape, answering(submission, Path(folder)), Path(folder))
        except NoAnswer as error:
            verdict = Verdict(error.verdict, str(error))
        except PermissionError as error:
            verdict = Verdict("unreadable", str(error))
    trace(verdict.examples, shape, data)
    return {"submission": submission.name, **dataclasses.asdict(verdict, dict_factory=_shortened)}


def _shortened(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {
        name: f"{value[:_SHOWN_CHARACTERS]}…"
        if isinstance(value, str) and name != "message" and len(value) > _SHOWN_CHARACTERS
        else value
        for name, value in fields
    }
