"""How often each user clicked one of the first two results as a third or later click."""

from collections.abc import Iterator

from mrjob.job import MRJob
from mrjob.protocol import TextProtocol


class RankOrderUsers(MRJob):
    OUTPUT_PROTOCOL = TextProtocol  # the default, JSON, would quote text and escape Chinese

    def mapper(self, _: None, line: str) -> Iterator[tuple[str, int]]:
        _time, uid, _keyword, rank, order, _url = line.split("\t")
        if int(rank) < 3 and int(order) > 2:
            yield uid, 1

    def reducer(self, uid: str, counts: Iterator[int]) -> Iterator[tuple[str, str]]:
        yield uid, str(sum(counts))


if __name__ == "__main__":
    RankOrderUsers.run()
