"""The number of purchases from each email domain."""

from collections.abc import Iterator

from mrjob.job import MRJob
from mrjob.protocol import TextProtocol


class EmailDomains(MRJob):
    OUTPUT_PROTOCOL = TextProtocol  # the default, JSON, would quote text and escape Chinese

    def mapper(self, _: None, line: str) -> Iterator[tuple[str, int]]:
        # The address may hold hyphens, so its end is found from the right.
        id_and_address, _item, _millis = line.rsplit("-", 2)
        yield id_and_address[id_and_address.rindex("@") :].lower(), 1

    def reducer(self, domain: str, counts: Iterator[int]) -> Iterator[tuple[str, str]]:
        yield domain, str(sum(counts))


if __name__ == "__main__":
    EmailDomains.run()
