"""The whole log by rank, highest first. The shuffle does the sorting.

Without Hadoop, mrjob writes several part files and prints them in any order:
pass --output-dir, and read them in the order of their names.
"""

from collections.abc import Iterator
from typing import ClassVar

from mrjob.job import MRJob
from mrjob.protocol import TextProtocol


class SortByRank(MRJob):
    OUTPUT_PROTOCOL = TextProtocol  # the default, JSON, would quote text and escape Chinese
    JOBCONF: ClassVar = {"mapreduce.job.reduces": 1}  # each reducer sorts only its own share

    def mapper(self, _: None, line: str) -> Iterator[tuple[str, str]]:
        time, uid, keyword, rank, order, url = line.split("\t")
        # Keys are sorted as text, rising: so count down from a limit, and pad to one width.
        yield f"{2**63 - int(rank):020}", "\t".join([time, uid, keyword, order, url, rank])

    def reducer(self, _: str, rows: Iterator[str]) -> Iterator[tuple[None, str]]:
        for row in rows:
            yield None, row


if __name__ == "__main__":
    SortByRank.run()
