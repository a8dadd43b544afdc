"""An ordinary mrjob class, with a combiner and two steps. It knows nothing of the lab."""

from collections.abc import Iterable, Iterator

from mrjob.job import MRJob
from mrjob.protocol import TextValueProtocol
from mrjob.step import MRStep


class MRCommonestWord(MRJob):
    OUTPUT_PROTOCOL = TextValueProtocol

    def steps(self) -> list[MRStep]:
        return [
            MRStep(mapper=self.split, combiner=self.add, reducer=self.add_and_gather),
            MRStep(reducer=self.pick),
        ]

    def split(self, _: None, line: str) -> Iterator[tuple[str, int]]:
        for word in line.split():
            yield word, 1

    def add(self, word: str, counts: Iterable[int]) -> Iterator[tuple[str, int]]:
        yield word, sum(counts)

    def add_and_gather(self, word: str, counts: Iterable[int]) -> Iterator[tuple[None, object]]:
        yield None, (sum(counts), word)

    def pick(self, _: None, totals: Iterable[tuple[int, str]]) -> Iterator[tuple[None, str]]:
        count, word = max(totals)
        yield None, f"{word} occurs {count} times"


if __name__ == "__main__":
    MRCommonestWord.run()
