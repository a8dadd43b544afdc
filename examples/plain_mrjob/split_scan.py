"""A map-only search, which on Hadoop leaves one part file for each split of 256 MB."""

from collections.abc import Iterator
from typing import ClassVar

from mrjob.job import MRJob
from mrjob.protocol import TextProtocol


class SplitScan(MRJob):
    OUTPUT_PROTOCOL = TextProtocol  # the default, JSON, would quote text and escape Chinese
    JOBCONF: ClassVar = {"mapreduce.input.fileinputformat.split.minsize": 256 * 2**20}

    def configure_args(self) -> None:
        super().configure_args()
        self.add_passthru_arg("--keyword", default="电影")

    def mapper(self, _: None, line: str) -> Iterator[tuple[str, str]]:
        _time, uid, keyword, _rank, _order, _url = line.split("\t")
        if self.options.keyword in keyword:
            yield uid, "1"


if __name__ == "__main__":
    SplitScan.run()
