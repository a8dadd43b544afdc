"""Each user's searches that contain a keyword."""

from collections.abc import Iterator

from mrjob.job import MRJob
from mrjob.protocol import TextProtocol


class KeywordRecords(MRJob):
    OUTPUT_PROTOCOL = TextProtocol  # the default, JSON, would quote text and escape Chinese

    def configure_args(self) -> None:
        super().configure_args()
        self.add_passthru_arg("--keyword", default="仙剑奇侠传")

    def mapper(self, _: None, line: str) -> Iterator[tuple[str, str]]:
        _time, uid, keyword, _rank, _order, _url = line.split("\t")
        if self.options.keyword in keyword:
            yield uid, keyword

    def reducer(self, uid: str, keywords: Iterator[str]) -> Iterator[tuple[str, str]]:
        yield uid, "".join(f"{keyword}\t" for keyword in keywords)


if __name__ == "__main__":
    KeywordRecords.run()
