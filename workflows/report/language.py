"""The report's words. The templates are in English, and `zh.toml` has each phrase in Chinese."""

import tomllib
from collections.abc import Iterable
from pathlib import Path


class Language:
    """What has no translation, such as the docstring of a user's job, stays as it is."""

    def __init__(self, code: str) -> None:
        self.is_english = code == "en"
        file = Path(__file__).with_name(f"{code}.toml")
        tables = {} if self.is_english else tomllib.loads(file.read_text("utf-8"))
        self.phrases: dict[str, str] = tables.get("phrases", {})
        self.terms: dict[str, str] = tables.get("terms", {})
        self.nouns: dict[str, str] = tables.get("nouns", {})

    def say(self, phrase: str, /, **values: object) -> str:
        """Plain text, which the template then escapes, values and all."""
        said = self.phrases.get(phrase, phrase)
        return said.format(**values) if values else said

    def term(self, name: str) -> str:
        """The name of a data set, a column or a task."""
        return self.terms.get(name, name)

    def count(self, number: int, noun: str) -> str:
        return f"{number:,} {self.nouns.get(noun, noun + 's' * (number != 1))}"

    def listed(self, names: Iterable[str]) -> str:
        return (", " if self.is_english else "、").join(map(self.term, names))
