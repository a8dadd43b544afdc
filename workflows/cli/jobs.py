"""List the jobs, with their questions and parameters."""

import argparse
import dataclasses
from pathlib import Path

import jinja2
import polars as pl

from labjobs import Job, LineByLine
from workflows.engines.facts import about
from workflows.errors import LabError
from workflows.tasks import catalogue
from workflows.tasks.job import task_for
from workflows.tasks.options import Option
from workflows.tasks.suites import HOMEWORK, PROFILE
from workflows.terminal import say

_TEMPLATE = Path(__file__).with_name("jobs.md.jinja")


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--markdown",
        nargs="?",
        const=Path("docs/jobs.md"),
        type=Path,
        metavar="FILE",
        help="write their reference page (default: docs/jobs.md)",
    )


def run(arguments: argparse.Namespace) -> int:
    if arguments.markdown:
        _write_page(arguments.markdown)
        return 0
    width = max(map(len, catalogue.JOBS))
    for title, jobs in _groups().items():
        say(title)
        for job in jobs:
            task = task_for(job)()  # with the values from luigi.cfg
            say(f"  {job.__name__:{width}}  {about(job())['question']}")
            for name, option in _options(job).items():
                say(f"  {'':{width}}    {option.flag} {getattr(task, name)!r}: {option.help}")
        say("")
    return 0


def _groups() -> dict[str, tuple[type[Job], ...]]:
    own = tuple(job for job in catalogue.JOBS.values() if job not in HOMEWORK + PROFILE)
    groups = {"The lab (RunAllHomework)": HOMEWORK, "The log profile (RunLogProfile)": PROFILE}
    return groups | ({"Your jobs": own} if own else {})


def _options(job: type[Job]) -> dict[str, Option]:
    return {field.name: getattr(task_for(job), field.name) for field in dataclasses.fields(job)}


def _write_page(path: Path) -> None:
    template = _TEMPLATE.read_text("utf-8")
    mark = template.partition("\n")[0]
    if path.exists() and not path.read_bytes().startswith(mark.encode()):
        raise LabError(f"{path} was not written by hadoop-lab: name another file after --markdown")
    groups = {title: list(map(_describe, jobs)) for title, jobs in _groups().items()}
    page = jinja2.Template(template, trim_blocks=True).render(groups=groups)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(page, "utf-8", newline="\n")
    say(f"Wrote {path}")


def _describe(job: type[Job]) -> dict[str, object]:
    columns = [] if issubclass(job, LineByLine) else _no_rows(job()).collect_schema().names()
    options = _options(job).values()
    return {**about(job()), "file": job.result_name(), "columns": columns, "options": options}


def _no_rows(job: Job) -> pl.LazyFrame:
    """The job's plan over an empty input, which shows its columns."""
    steps = job.earlier_steps()
    rows = _no_rows(steps[0]) if steps else job.dataset().schema.to_frame().lazy()
    return job.reduce(job.map(rows))
