"""The least that a `luigi` command can cost."""

import luigi


class Empty(luigi.Task):
    def complete(self) -> bool:
        return False
