"""What is recorded about a job itself, for the report."""

import inspect
import textwrap
from collections.abc import Mapping
from typing import Any

from labjobs import Job, LineByLine

_METHODS = ("map", "combine", "reduce", "until", "partition", "format_rows")


def about(job: Job, examples: Mapping[str, Any] = {}) -> dict[str, Any]:
    """Its docstring's first paragraph is the question, and the rest is the reading taken."""
    docstring = inspect.cleandoc(type(job).__doc__ or "")
    question, _, reading = (" ".join(part.split()) for part in docstring.partition("\n\n"))
    return {
        "name": type(job).__name__,
        "question": question,
        "reading": reading,
        "dataset": job.all_datasets()[0].name,
        "parameters": job.parameters(),
        "steps": [
            _code_of(step) | {"example": examples.get(repr(step))} for step in job.all_steps()
        ],
    }


def _code_of(step: Job) -> dict[str, Any]:
    kind = type(step)
    if isinstance(step, LineByLine):
        return {"name": step.mrjob.__name__, "key": [], "map": _source(step.mrjob)}
    names = (
        f"{name}_{each}".rstrip("_") for name in _METHODS for each in ("", *step.named_inputs())
    )
    code = {name: _source(getattr(kind, name)) for name in names if step.defines(name)}
    if "combine" in code and kind.combine is getattr(kind, "reduce", None):
        code["combine"] = "combine = reduce"
    return {"name": kind.__name__, "key": step.key_columns(), **code}


def _source(method: Any) -> str:
    try:
        return textwrap.dedent(inspect.getsource(method)).rstrip()
    except OSError, TypeError:  # typed at a prompt, or no function
        return ""
