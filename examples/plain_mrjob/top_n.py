"""The largest distinct numbers: each mapper keeps its own largest, and the reducer picks."""

from collections.abc import Iterator

from mrjob.job import MRJob
from mrjob.protocol import TextProtocol


class TopN(MRJob):
    OUTPUT_PROTOCOL = TextProtocol  # the default, JSON, would quote text and escape Chinese

    def configure_args(self) -> None:
        super().configure_args()
        self.add_passthru_arg("--top", type=int, default=10)

    def mapper_init(self) -> None:
        self.largest: set[int] = set()

    def mapper(self, _: None, line: str) -> None:
        self.largest.add(int(line))
        if len(self.largest) > self.options.top:
            self.largest.remove(min(self.largest))

    def mapper_final(self) -> Iterator[tuple[None, int]]:
        for number in self.largest:
            yield None, number

    def reducer(self, _: None, numbers: Iterator[int]) -> Iterator[tuple[None, str]]:
        for number in sorted(set(numbers), reverse=True)[: self.options.top]:
            yield None, str(number)


if __name__ == "__main__":
    TopN.run()
