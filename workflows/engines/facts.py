"""What is recorded about a job itself, for the report."""

import inspect
import textwrap
from typing import Any

from labjobs import Job, LineByLine
from labjobs.runtime.plan import with_earlier_steps


def about(job: Job) -> dict[str, Any]:
    """Its docstring's first paragraph is the question, and the rest is the reading taken."""
    docstring = inspect.cleandoc(type(job).__doc__ or "")
    question, _, reading = (" ".join(part.split()) for part in docstring.partition("\n\n"))
    return {
        "name": type(job).__name__,
        "question": question,
        "reading": reading,
        "dataset": job.dataset().name,
        "parameters": job.parameters(),
        "steps": [_code_of(step) for step in with_earlier_steps(job)],
    }


def _code_of(step: Job) -> dict[str, Any]:
    if isinstance(step, LineByLine):
        return {"name": step.mrjob.__name__, "key": [], "map": _source(step.mrjob)}
    methods = {name: getattr(type(step), name) for name in ("map", "combine", "reduce")}
    code = {name: _source(method) for name, method in methods.items() if step.defines(name)}
    if methods["combine"] is methods["reduce"]:
        code["combine"] = "combine = reduce"
    return {"name": type(step).__name__, "key": step.key_columns(), **code}


def _source(method: Any) -> str:
    try:
        return textwrap.dedent(inspect.getsource(method)).rstrip()
    except OSError:  # typed at a prompt
        return ""
