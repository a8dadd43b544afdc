"""Tell a file's encoding, and turn its bytes into UTF-8."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain, filterfalse

from workflows.intake.source import Unfit

UTF8, GBK = "utf-8", "gb18030"  # GB18030 reads all of GBK and GB2312
UNDECODABLE = b"\xff"  # stands before each escaped byte that was invalid; no UTF-8 holds it

_SYNONYMS = {"utf-8-sig": UTF8, "ascii": UTF8, "gbk": GBK, "gb2312": GBK}
_BOMS = {
    "\ufeff".encode(name): name
    for name in (UTF8, "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be", GBK)
}
_ASCII = bytes(range(128))
_EVIDENCE_LINES = 32
# Much GBK is valid UTF-8 by chance, but then reads as a jumble of alphabets: 小说 as С˵.
_WRITING = re.compile(
    "[\u0800-\ufffc\U00010000-\U0010ffff]"
    "|[a-zA-Z][À-ž\u0300-\u030c]|[À-ž][a-zA-Z]|[Ά-ώ]{3}|[Ё-џ]{3}|[א-ת]{3}|[ء-ي]{3}"
)
_SYMBOLS = re.compile("[\0-\x7f\xa0-\xffα-ωΩ]*")  # as in £5, 20 °C and 3 μm
_DAMAGE = re.compile("\ufffd+")
_LONE_ACCENT = re.compile(rb"[\x80-\xff](?<![\x80-\xff].)[a-zA-Z]")
_EVERYDAY_LEADS = bytes([0xA1, 0xA3, *range(0xB0, 0xD8)])  # GB2312: punctuation, common hanzi


def named(encoding: str) -> str:
    """The codec for a value of --encoding."""
    try:
        "a".encode(encoding).decode(encoding, "replace")
    except (LookupError, ValueError):
        raise Unfit(
            f"cannot be read with --encoding {encoding}, which is not a known encoding. "
            "Give one such as utf-8, gbk, big5, utf-16 or cp1252."
        ) from None
    name = codecs.lookup(encoding).name
    return _SYNONYMS.get(name, name)


def declared(head: bytes, given: str | None) -> str | None:
    """The encoding as far as a BOM, --encoding or the zero bytes of UTF-16 tell, in that order."""
    for bom, name in _BOMS.items():
        if head.startswith(bom) and not (len(bom) == 2 and _is_narrow(head)):
            return name
    if given not in (None, "utf-16", "utf-32"):
        return given
    even, odd = head[0:4096:2].count(0), head[1:4096:2].count(0)
    if given or (abs(odd - even) > max(1, min(len(head), 4096) // 8) and b"\0\0\0" not in head):
        return f"{given or 'utf-16'}-{'be' if even > odd else 'le'}"
    return None


def _is_narrow(head: bytes) -> bool:
    """Whether this is UTF-8 whose first two bytes are damaged, and only look like a BOM."""
    return b"\0" not in head and len(head.decode(errors="ignore").encode()) > 0.9 * len(head)


def title(encoding: str) -> str:
    return "GBK" if encoding == GBK else encoding.upper().removesuffix("-LE").removesuffix("-BE")


def recognise(text: bytes) -> str | None:
    """UTF-8 or GBK, in spite of a few bad bytes. None for ASCII with at most a few stray ones."""
    if text.isascii():
        return None
    try:
        as_utf8 = text.decode()
    except UnicodeDecodeError:
        return _recognise_other_than_sound_utf8(text)
    if _WRITING.search(as_utf8) or _SYMBOLS.fullmatch(as_utf8):
        return UTF8
    return UTF8 if "\ufffd" in text.decode("gb2312", "replace") else GBK


def _recognise_other_than_sound_utf8(text: bytes) -> str | None:
    lines = text.splitlines()
    telling = list(filterfalse(bytes.isascii, lines))
    evidence = b"\n".join(telling[:: len(telling) // _EVIDENCE_LINES + 1])
    as_utf8 = evidence.decode(errors="replace")
    if len(_WRITING.findall(as_utf8)) >= max(1, 2 * len(_DAMAGE.findall(as_utf8))):
        return UTF8
    if _is_chinese_in_gbk(evidence):
        return GBK
    if len(telling) <= max(len(lines) // 20, min(len(lines) // 2, 3)):
        return None
    raise Unfit(
        "is not in UTF-8, GBK or UTF-16, as far as can be told. "
        "Name its encoding with --encoding, as in --encoding big5 or --encoding cp1252."
    )


def _is_chinese_in_gbk(evidence: bytes) -> bool:
    """Nearly any bytes are valid GBK, so they must also read like Chinese."""
    text = evidence.decode(GBK, "replace")
    damage = text.count("\ufffd")
    letters = len(text) - len(text.encode("ascii", "ignore")) - damage
    if letters < max(1, 2 * damage) or 2 * len(_LONE_ACCENT.findall(evidence)) > letters:
        return False
    leads = text.encode("gb2312", "ignore").translate(None, _ASCII)[::2]
    everyday = len(leads) - len(leads.translate(None, _EVERYDAY_LEADS))
    return 2 * everyday >= letters or (not damage and letters < 20 and letters + len(leads) > 1)


def to_utf8(chunks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    """Invalid bytes become UNDECODABLE and an escape, but in UTF-8 they stay for the scan."""
    if encoding == UTF8:
        yield from chunks
        return
    decoder = codecs.getincrementaldecoder(encoding)("intake-escape")
    for chunk in chain(chunks, [b""]):
        yield decoder.decode(chunk, final=not chunk).encode(errors="surrogateescape")


def _escape(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    invalid = error.object[error.start : error.end]
    return "\udcff" + "".join(f"\\x{byte:02x}" for byte in invalid), error.end


codecs.register_error("intake-escape", _escape)
