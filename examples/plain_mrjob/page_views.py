"""The number of searches whose keyword is not blank."""

from collections.abc import Iterator

from mrjob.job import MRJob
from mrjob.protocol import TextProtocol


class PageViews(MRJob):
    OUTPUT_PROTOCOL = TextProtocol  # the default, JSON, would quote text and escape Chinese

    def mapper(self, _: None, line: str) -> Iterator[tuple[str, int]]:
        keyword = line.split("\t")[2]
        yield "非空关键词的PV访问量总计：", int(any(character > " " for character in keyword))

    def reducer(self, label: str, counts: Iterator[int]) -> Iterator[tuple[str, str]]:
        yield label, str(sum(counts))


if __name__ == "__main__":
    PageViews.run()
