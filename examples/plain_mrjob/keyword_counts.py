"""How many of each user's searches contain a keyword."""

from collections.abc import Iterator

from mrjob.job import MRJob
from mrjob.protocol import TextProtocol


class KeywordCounts(MRJob):
    OUTPUT_PROTOCOL = TextProtocol  # the default, JSON, would quote text and escape Chinese

    def configure_args(self) -> None:
        super().configure_args()
        self.add_passthru_arg("--keyword", default="仙剑奇侠")

    def mapper(self, _: None, line: str) -> Iterator[tuple[str, int]]:
        _time, uid, keyword, _rank, _order, _url = line.split("\t")
        if self.options.keyword in keyword:
            yield uid, 1

    def reducer(self, uid: str, counts: Iterator[int]) -> Iterator[tuple[str, str]]:
        yield uid, str(sum(counts))


if __name__ == "__main__":
    KeywordCounts.run()
