"""As much of Java source as it takes to find the drivers, and the files that each needs."""

import re
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

_COMMENT_OR_TEXT = re.compile(
    r'''//.*|/\*[\s\S]*?(?:\*/|\Z)|"""[\s\S]*?(?:"""|\Z)|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?'''
)
_STRUCTURE = re.compile(
    r"[{}]|(?<![.\w])(?P<public>public\s+(?:(?:final|abstract)\s+)*)?"
    r"(?:class|interface|enum|record(?=\s+\w+\s*[(<]))\s+(?P<type>[\w$]+)|(?P<main>\bvoid\s+main\s*\()"
)
_IMPORT = re.compile(r"\bimport\s+(?:static\s+)?([\w.$]+?)\.([\w$]+|\*)\s*;")


class Source:
    def __init__(self, path: str, text: str) -> None:
        self.path, self.text = path, text
        # With comments and literals blanked, and every other character where it was.
        self._code = _COMMENT_OR_TEXT.sub(lambda found: " " * len(found[0]), text)
        package = re.search(r"\bpackage\s+([\w.$]+)\s*;", self._code)
        self.package = package[1] if package else ""
        self.imports: list[tuple[str, str]] = _IMPORT.findall(self._code)
        self.types: list[str] = []  # top-level ones
        self.nested: set[str] = set()
        self.mains: list[str] = []
        self.public = ""
        self._read_structure()
        self._body = _IMPORT.sub("", self._code)
        self._words = set(re.findall(r"[\w$]+", self._body))

    def _read_structure(self) -> None:
        depth = 0
        for found in _STRUCTURE.finditer(self._code):
            depth += {"{": 1, "}": -1}.get(found[0], 0)
            if found["type"] and depth > 0:
                self.nested.add(found["type"])
            elif found["type"]:
                self.types.append(found["type"])
                self.public = found["type"] if found["public"] else self.public
            elif found["main"] and self.types:
                self.mains.append(self.qualified(self.types[-1]))

    def qualified(self, name: str) -> str:
        return f"{self.package}.{name}".lstrip(".")

    @property
    def file_name(self) -> str:
        """The one that `javac` insists on, which a download may have changed."""
        return f"{self.public or next(iter(self.types), 'Main')}.java"

    @property
    def uses_hadoop(self) -> bool:
        return "org.apache.hadoop" in self._code

    def without_unused_imports(self) -> str:
        """An IDE adds these from whatever libraries it has. Line numbers stay."""
        text = self.text
        for found in reversed(list(_IMPORT.finditer(self._code))):
            if found[2] != "*" and found[2] not in self._words:
                kept = "\n" * text.count("\n", *found.span())
                text = text[: found.start()] + kept + text[found.end() :]
        return text

    def needs(self, other: Source, name: str) -> bool:
        """Whether this file means the type of that name in the other."""
        whole = other.qualified(name)
        if other.package and re.search(rf"\b{re.escape(whole)}\b", self.text):
            return True
        is_shadowed = name in (*self.types, *self.nested, *(last for _, last in self.imports))
        is_in_sight = other.package == self.package or (other.package, "*") in self.imports
        return name in self._words and is_in_sight and not is_shadowed


def needed(mains: Iterable[str], sources: Sequence[Source]) -> list[Source]:
    """The drivers' files and all that they lead to. A project often holds other exercises too."""
    found = [next(each for each in sources if main in each.mains) for main in mains]
    found = list(dict.fromkeys(found))
    for source in found:  # which grows
        for other in _nearest_first(source, sources):
            known = {each.qualified(name) for each in found for name in each.types}
            new = (name for name in other.types if other.qualified(name) not in known)
            if any(name in source.text and source.needs(other, name) for name in new):
                found.append(other)
    return found


def _nearest_first(source: Source, sources: Sequence[Source]) -> list[Source]:
    """Two modules of a project may each have a class of one name."""
    folders = set(PurePosixPath(source.path).parents)
    return sorted(sources, key=lambda each: -len(folders & set(PurePosixPath(each.path).parents)))
