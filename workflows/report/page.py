"""`report.html`."""

import html
from pathlib import Path
from typing import Any


def render(manifest: dict[str, Any], folder: Path, language: str) -> str:
    items = (
        f"<li>{html.escape(job['name'])}: {job['rows_out']:,} rows" for job in manifest["jobs"]
    )
    return f"<!doctype html><meta charset=utf-8><title>Hadoop lab</title><ul>{''.join(items)}</ul>"
