"""Ask chardet for a file's encoding, and turn its bytes into UTF-8."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice

import chardet

from workflows.intake.source import Unfit

UTF8, GBK = "utf-8", "gb18030"  # GB18030 reads all of GBK and GB2312
UNDECODABLE = b"\xff"  # stands before each escaped byte that was invalid; no UTF-8 holds it

_SYNONYMS = {"utf-8-sig": UTF8, "ascii": UTF8, "gbk": GBK, "gb2312": GBK}
_TITLES = {
    UTF8: "UTF-8",
    GBK: "GBK",
    "utf-16": "UTF-16",
    "cp1252": "Windows-1252",
    "big5hkscs": "Big5",
    "cp932": "Shift JIS",
    "cp949": "EUC-KR",
}  # of the encodings that are recognised
_ODDS: dict[str | None, int] = {
    GBK: 2
}  # a few rare characters fit several about equally, and most such files are GBK
_SAMPLE_LINES = 100
_SAMPLE_BYTES = 200_000
_ASCII = bytes(range(128))
_WIDE_CHARACTERS = re.compile(rb"[\x80-\xff]{3,}|[\xc2-\xdf][\x80-\xbf]")
_GBK_WORDS_IN_SOUND_UTF8 = re.compile(rb"[\xc4-\xdf][\xa1-\xbf]([\xc2-\xdf][\xa1-\xbf])+")  # 小说
_DESTROYED = "\ufffd".encode(), "锟斤拷".encode()  # the second is two of the first, read as GBK


def named(encoding: str) -> str:
    """The codec for a value of --encoding."""
    try:
        "a".encode(encoding).decode(encoding, "replace")
    except LookupError, ValueError:
        raise Unfit(
            f"cannot be read with --encoding {encoding}, which is not a known encoding. "
            "Give one such as utf-8, gbk, big5, utf-16 or cp1252."
        ) from None
    name = codecs.lookup(encoding).name
    return _SYNONYMS.get(name, name)


def title(encoding: str) -> str:
    return _TITLES.get(encoding) or encoding.upper().removesuffix("-LE").removesuffix("-BE")


def recognise(blocks: Iterable[bytes]) -> str | None:
    """By the first lines that are not ASCII, from blocks of whole lines. None if all are."""
    stretches = (part for block in blocks if not block.isascii() for part in io.BytesIO(block))
    lines = (line for part in stretches for line in part.splitlines(True))  # a lone CR ends one too
    sample = b"".join(islice((line for line in lines if not line.isascii()), _SAMPLE_LINES))
    if not sample:
        return None
    start = max(0, len(sample) - len(sample.lstrip(_ASCII)) - 100)  # a line may be a whole book
    sample = sample[start : start + _SAMPLE_BYTES + 1]
    guesses = chardet.detect_all(
        sample,
        ignore_threshold=True,
        max_bytes=_SAMPLE_BYTES,
        compat_names=False,
        include_encodings=_TITLES,
        no_match_encoding=None,
    )
    best = max(guesses, key=lambda guess: guess["confidence"] * _ODDS.get(guess["encoding"], 1))
    if not best["encoding"] or _is_damaged(sample, found := named(best["encoding"])):
        raise Unfit(
            f"cannot be recognised as {', '.join(_TITLES.values())}. If it only has some damaged "
            "bytes, --encoding utf-8 or --encoding gbk makes bad rows of their lines. Else, unless "
            "it is a binary file, name its encoding, as in --encoding cp1251."
        )
    if found == UTF8 and _GBK_WORDS_IN_SOUND_UTF8.sub(b"", sample).isascii():
        raise Unfit("could be UTF-8 or GBK. Say which, with --encoding utf-8 or --encoding gbk.")
    return found


def _is_damaged(sample: bytes, found: str) -> bool:
    """One damaged byte rules a file's own encoding out, and then a looser one fits."""
    if found in (UTF8, "utf-16"):
        return False
    beyond_ascii = len(sample.translate(None, _ASCII))
    if found == "cp1252":  # nearly any bytes fit, but in Western text these stand in ones and twos
        return sum(map(len, _WIDE_CHARACTERS.findall(sample))) > beyond_ascii / 3
    sound_utf8 = sample.decode(errors="ignore").encode()
    return len(sound_utf8.translate(None, _ASCII)) > 0.8 * beyond_ascii


def refuse_destroyed(text: bytes) -> None:
    """Rows that were once saved in the wrong encoding are sound UTF-8, and match nothing."""
    if not (signs := [sign for sign in _DESTROYED if sign in text]):
        return
    lines = [line for line in text.splitlines() if line.strip()]
    if 2 * sum(any(sign in line for sign in signs) for line in lines) > len(lines):
        raise Unfit(
            "has lost its text: most rows hold U+FFFD (or 锟斤拷), which a program writes for "
            "what it cannot decode. No encoding brings it back. Give the original file, as it was "
            "before it was opened and saved."
        )


def to_utf8(chunks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    """Invalid bytes become UNDECODABLE and an escape, but in UTF-8 they stay for the scan."""
    if encoding == UTF8:
        yield from chunks
        return
    decoder = codecs.getincrementaldecoder(encoding)("intake-escape")
    try:
        for chunk in chunks:
            yield decoder.decode(chunk).encode(errors="surrogateescape")
        if rest := decoder.decode(b"", final=True):
            yield rest.encode(errors="surrogateescape")
    except UnicodeError as error:
        raise Unfit(
            f"cannot be read as {encoding} ({error}). Name its encoding in full, as in "
            "--encoding utf-16-le."
        ) from None


def _escape(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    invalid = error.object[error.start : error.end]
    return "\udcff" + "".join(f"\\x{byte:02x}" for byte in invalid), error.end


codecs.register_error("intake-escape", _escape)
