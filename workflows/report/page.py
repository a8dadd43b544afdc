"""`report.html`: one file with no script, which asks nothing of the network."""

from functools import partial
from pathlib import Path
from typing import Any

import jinja2

from workflows.report import charts, diagrams, formats, results
from workflows.report.language import Language
from workflows.storage.folder import STATE


def render(manifest: dict[str, Any], folder: Path, language: str) -> str:
    """The page for a `run.json`, whose paths are relative to `folder`."""
    compiled = folder / STATE / "templates"  # compiling them takes longer than all the rest
    compiled.mkdir(parents=True, exist_ok=True)
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        bytecode_cache=jinja2.FileSystemBytecodeCache(str(compiled)),
        autoescape=True,
        optimized=False,  # costs more than it saves on one page
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= formats.FILTERS
    words = Language(language)
    environment.globals |= {
        "language": language,
        "_": words.say,
        "count": words.count,
        "term": words.term,
        "listed": words.listed,
        "preview_of": partial(results.preview, folder),
        "charts_of": partial(charts.of_job, folder),
        "splits_of": diagrams.splits,
    }
    return environment.get_template("report.html").render(
        manifest,
        causes=_causes(manifest["failures"]),
        lanes=diagrams.lanes(manifest),
        timeline=diagrams.timeline(manifest),
        applications=_applications(manifest["jobs"]),
    )


def _causes(failures: dict[str, str]) -> dict[str, list[str]]:
    """The tasks that each message is of: one bad file fails all the jobs that read it."""
    causes: dict[str, list[str]] = {}
    for task, message in failures.items():
        causes.setdefault(message, []).append(task)
    return causes


def _applications(jobs: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Each YARN application once, with the jobs that shared it."""
    found: dict[str, dict[str, Any]] = {}
    for job in jobs:
        for application in job["hadoop"]["applications"] if job["hadoop"] else []:
            entry = found.setdefault(application["id"], job["hadoop"] | application | {"jobs": []})
            entry["jobs"].append(job["name"])
    return sorted(found.values(), key=lambda application: application["id"])
