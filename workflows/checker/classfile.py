"""As much of a Java class file as it takes to see what it calls, and to change its strings."""

import io
import struct
from collections.abc import Callable
from typing import NamedTuple

_UTF8, _LONG, _DOUBLE, _CLASS, _STRING, _METHOD, _INTERFACE_METHOD = 1, 5, 6, 7, 8, 10, 11
_SIZES = {3: 4, 4: 4, 5: 8, 6: 8, 7: 2, 8: 2, 9: 4, 10: 4, 11: 4, 12: 4}
_SIZES |= {15: 3, 16: 2, 17: 4, 18: 4, 19: 2, 20: 2}
STATIC, FINAL, SYNTHETIC = 0x8, 0x10, 0x1000


class Member(NamedTuple):
    flags: int
    name: str
    descriptor: str


class ClassFile:
    """Raises ValueError for bytes that are not one. Texts keep odd bytes as surrogates."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        self._stream = io.BytesIO(content)
        self._pool: dict[int, tuple[int, bytes]] = {}
        try:
            if self._stream.read(8)[:4] != b"\xca\xfe\xba\xbe":
                raise ValueError("not a class file")
            self._read_pool()
            self._pool_end = self._stream.tell()
            _, this, _, interfaces = self._read(">HHHH")
            self._stream.seek(2 * interfaces, io.SEEK_CUR)
            self.name = self._text(*self._links(this))
            self.fields, self.methods = self._read_members(), self._read_members()
            self.classes = {self._text(*links) for links in self._all(_CLASS)}
            self.strings = {self._text(*links) for links in self._all(_STRING)}
            self.calls = {self._call(*links) for links in self._all(_METHOD, _INTERFACE_METHOD)}
        except (struct.error, KeyError, TypeError):
            raise ValueError("a damaged class file") from None

    @property
    def has_main(self) -> bool:
        main = ("main", "([Ljava/lang/String;)V")
        return any(each.flags & STATIC and each[1:] == main for each in self.methods)

    def with_strings(self, change: Callable[[str], str]) -> bytes:
        """Nothing in a class file points at a byte offset in its pool, so texts may grow."""
        strings = {index for (index,) in self._all(_STRING)}
        pool = []
        for index, (tag, body) in self._pool.items():
            if index in strings:
                body = change(self._text(index)).encode(errors="surrogateescape")
            pool.append(
                bytes([tag]) + (struct.pack(">H", len(body)) if tag == _UTF8 else b"") + body
            )
        return self._content[:10] + b"".join(pool) + self._content[self._pool_end :]

    def _read(self, layout: str) -> tuple[int, ...]:
        return struct.unpack(layout, self._stream.read(struct.calcsize(layout)))

    def _read_pool(self) -> None:
        index, (count,) = 1, self._read(">H")
        while index < count:
            (tag,) = self._read(">B")
            size = self._read(">H")[0] if tag == _UTF8 else _SIZES[tag]
            self._pool[index] = tag, self._stream.read(size)
            index += 2 if tag in (_LONG, _DOUBLE) else 1

    def _read_members(self) -> list[Member]:
        members = []
        for _ in range(*self._read(">H")):
            flags, name, descriptor, attributes = self._read(">HHHH")
            members.append(Member(flags, self._text(name), self._text(descriptor)))
            for _ in range(attributes):
                self._stream.seek(self._read(">HI")[1], io.SEEK_CUR)
        return members

    def _text(self, index: int) -> str:
        return self._pool[index][1].decode(errors="surrogateescape")

    def _links(self, index: int) -> tuple[int, ...]:
        body = self._pool[index][1]
        return struct.unpack(f">{len(body) // 2}H", body)

    def _all(self, *tags: int) -> list[tuple[int, ...]]:
        return [self._links(index) for index, (tag, _) in self._pool.items() if tag in tags]

    def _call(self, owner: int, signature: int) -> str:
        """Such as `java/io/File.delete()Z`."""
        return (
            f"{self._text(*self._links(owner))}.{''.join(map(self._text, self._links(signature)))}"
        )
