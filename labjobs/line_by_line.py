"""An ordinary mrjob class as a job of the lab."""

import shlex
from typing import Annotated, Any, ClassVar

import polars as pl

from labjobs.job import Job


class LineByLine(Job):
    """Subclass this, naming a `source` and an `mrjob` class, which runs unchanged.

    Its share of the scan gives it the data set's good rows, as lines.
    """

    mrjob: ClassVar[Any]
    arguments: Annotated[str, "the mrjob class's own options, as on its command line"] = ""

    def map(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        dataset = self.dataset()
        separator = getattr(dataset, "file_separator", dataset.separator)
        return rows.select(line=pl.concat_str(pl.all(), separator=separator))

    def command_line(self) -> list[str]:
        return shlex.split(self.arguments)

    def shipped_files(self) -> list[str]:
        """Those that the class names in FILES, or is given as options."""
        options = self.mrjob(self.command_line())._runner_kwargs()
        given = [each["path"] for each in options["extra_args"] if isinstance(each, dict)]
        named = [path.partition("#")[0] for path in options["upload_files"] or []]
        return [*given, *named]
