"""How often each word occurs."""

import re
from collections.abc import Iterator

from mrjob.job import MRJob
from mrjob.protocol import TextProtocol


class WordCount(MRJob):
    OUTPUT_PROTOCOL = TextProtocol  # the default, JSON, would quote text and escape Chinese

    def mapper(self, _: None, line: str) -> Iterator[tuple[str, int]]:
        # line.split() would also cut at Unicode spaces, which Java's StringTokenizer does not.
        for word in re.findall(r"[^ \t\r\n\f]+", line):
            yield word, 1

    def combiner(self, word: str, counts: Iterator[int]) -> Iterator[tuple[str, int]]:
        yield word, sum(counts)

    def reducer(self, word: str, counts: Iterator[int]) -> Iterator[tuple[str, str]]:
        yield word, str(sum(counts))


if __name__ == "__main__":
    WordCount.run()
