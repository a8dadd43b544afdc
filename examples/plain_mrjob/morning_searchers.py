"""Each user's searches for a keyword from 07:00:00 to 08:59:59."""

from collections.abc import Iterator

from mrjob.job import MRJob
from mrjob.protocol import TextProtocol


class MorningSearchers(MRJob):
    OUTPUT_PROTOCOL = TextProtocol  # the default, JSON, would quote text and escape Chinese

    def configure_args(self) -> None:
        super().configure_args()
        self.add_passthru_arg("--keyword", default="赶集网")

    def mapper(self, _: None, line: str) -> Iterator[tuple[str, str]]:
        time, uid, keyword, _rank, _order, _url = line.split("\t")
        hour = int(time[8:10])  # of yyyyMMddHHmmss
        if 7 <= hour < 9 and self.options.keyword in keyword:
            yield uid, keyword

    def reducer(self, uid: str, keywords: Iterator[str]) -> Iterator[tuple[str, str]]:
        yield uid, "".join(f"{keyword}\t" for keyword in keywords)


if __name__ == "__main__":
    MorningSearchers.run()
