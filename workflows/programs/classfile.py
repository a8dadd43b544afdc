"""As much of a Java class file as it takes to see and change its strings and its calls."""

import io
import struct
from collections.abc import Callable, Container, Iterator
from typing import NamedTuple

_UTF8, _LONG, _DOUBLE, _CLASS, _STRING, _METHOD, _INTERFACE_METHOD = 1, 5, 6, 7, 8, 10, 11
_SIZES = {3: 4, 4: 4, 5: 8, 6: 8, 7: 2, 8: 2, 9: 4, 10: 4, 11: 4, 12: 4}
_SIZES |= {15: 3, 16: 2, 17: 4, 18: 4, 19: 2, 20: 2}
_NAME_AND_TYPE, _METHOD_HANDLE = 12, 15
_INVOKE_VIRTUAL, _INVOKE_STATIC = 0xB6, 0xB8
_TABLE_SWITCH, _LOOKUP_SWITCH, _WIDE, _INCREMENT = 0xAA, 0xAB, 0xC4, 0x84
# The bytes of operands after each instruction that has a fixed number of them.
_OPERANDS = {
    **dict.fromkeys([0x10, 0x12, *range(0x15, 0x1A), *range(0x36, 0x3B), 0xA9, 0xBC], 1),
    **dict.fromkeys([0x11, 0x13, 0x14, 0x84, *range(0x99, 0xA9), *range(0xB2, 0xB9)], 2),
    **dict.fromkeys([0xBB, 0xBD, 0xC0, 0xC1, 0xC6, 0xC7], 2),
    **{0xC5: 3, 0xB9: 4, 0xBA: 4, 0xC8: 4, 0xC9: 4},
}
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
        self._code: list[tuple[int, int]] = []  # where each method's instructions start and end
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
            self._calls = {at: self._call(*self._links(index)) for at, index in self._invocations()}
            self.calls = {self._call(*links) for links in self._all(_METHOD, _INTERFACE_METHOD)}
            self.calls_by_reference = {  # as in `File::delete`, which `rewritten` leaves
                self._call(*self._links(struct.unpack(">BH", body)[1]))
                for tag, body in self._pool.values()
                if tag == _METHOD_HANDLE
            }
        except struct.error, LookupError, TypeError:
            raise ValueError("a damaged class file") from None

    @property
    def has_main(self) -> bool:
        main = ("main", "([Ljava/lang/String;)V")
        return any(each.flags & STATIC and each[1:] == main for each in self.methods)

    def rewritten(self, change: Callable[[str], str], calls: Container[str], to: str) -> bytes:
        """With each string changed, and these calls made to static methods of the class `to`.

        Nothing in a class file points at a byte offset in its pool, so the pool may grow.
        """
        pool = dict(self._pool)
        for (index,) in self._all(_STRING):
            pool[index] = _UTF8, change(self._text(index)).encode(errors="surrogateescape")
        (count,) = struct.unpack_from(">H", self._content, 8)

        def add(tag: int, *parts: int | str) -> int:
            nonlocal count
            body = (p.encode() if isinstance(p, str) else struct.pack(">H", p) for p in parts)
            pool[count], count = (tag, b"".join(body)), count + 1
            return int(count) - 1

        content = bytearray(self._content)
        for at, call in self._calls.items():
            if call in calls:
                owner, _, method = call.partition(".")
                name, _, types = method.partition("(")
                receiver = f"L{owner};" * (content[at] == _INVOKE_VIRTUAL)
                signature = add(_NAME_AND_TYPE, add(_UTF8, name), add(_UTF8, f"({receiver}{types}"))
                index = add(_METHOD, add(_CLASS, add(_UTF8, to)), signature)
                struct.pack_into(">BH", content, at, _INVOKE_STATIC, index)
        entries = (
            bytes([tag]) + (struct.pack(">H", len(body)) if tag == _UTF8 else b"") + body
            for tag, body in pool.values()
        )
        start = self._content[:8] + struct.pack(">H", count)
        return start + b"".join(entries) + content[self._pool_end :]

    def _invocations(self) -> Iterator[tuple[int, int]]:
        """Where each plain call is, and its entry in the pool."""
        for start, end in self._code:
            at = start
            while at < end:
                code = self._content[at]
                if code in (_INVOKE_VIRTUAL, _INVOKE_STATIC):
                    yield at, struct.unpack_from(">H", self._content, at + 1)[0]
                if code in (_TABLE_SWITCH, _LOOKUP_SWITCH):
                    at += 4 - (at - start) % 4
                    first, second = struct.unpack_from(">ii", self._content, at + 4)
                    words = 4 + second - first if code == _TABLE_SWITCH else 2 + 2 * first
                    at += 4 * max(words, 0)
                elif code == _WIDE:
                    at += 6 if self._content[at + 1] == _INCREMENT else 4
                else:
                    at += 1 + _OPERANDS.get(code, 0)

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
                kind, length = self._read(">HI")
                at = self._stream.tell()
                if self._text(kind) == "Code":
                    self._code.append((at + 8, at + 8 + self._read(">HHI")[2]))
                self._stream.seek(at + length)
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
