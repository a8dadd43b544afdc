"""How numbers, times and code are written in the report."""

import keyword
import re
from collections.abc import Callable, Iterable
from datetime import datetime
from itertools import groupby
from typing import Any

from markupsafe import Markup, escape

# Pygments alone would take as long as the rest of the report.
_TOKEN = re.compile(
    r"""(?P<comment>"{3}[\s\S]*?"{3}|#.*)"""
    r"""|(?P<literal>"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\b[0-9][0-9_.]*)"""
    rf"|(?P<keyword>\b(?:{'|'.join(keyword.kwlist)})\b)"
)
_JAVA_TOKEN = re.compile(
    r"(?P<comment>/\*[\s\S]*?(?:\*/|\Z)|//.*)"
    r"""|(?P<literal>"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\b[0-9][0-9_.]*)"""
    r"|(?P<keyword>\b(?:package|import|public|protected|private|static|final|class|extends|new"
    r"|implements|throws?|void|return|if|else|for|while|break|continue|try|catch|finally)\b)"
)


def number(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:,.5g}"


def size(count: float) -> str:
    """In powers of 2, as Hadoop counts blocks and splits."""
    for unit in ("B", "KiB", "MiB", "GiB"):
        if count < 1000:
            return f"{count:.3g} {unit}" if count < 100 else f"{count:.0f} {unit}"
        count /= 1024
    return f"{count:,.2f} TiB"


def sizes(counts: Iterable[int]) -> str:
    """As in `2 × 256 MiB + 33 MiB`."""
    runs = ((len(list(equal)), each) for each, equal in groupby(map(size, counts)))
    return " + ".join(f"{times} × {each}" if times > 1 else each for times, each in runs)


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds < 10 else f"{seconds:,.1f} s"


def moment(when: float | str) -> str:
    """Seconds since the epoch, or ISO 8601, in this machine's time zone."""
    time = datetime.fromisoformat(when) if isinstance(when, str) else datetime.fromtimestamp(when)
    return f"{time.astimezone():%Y-%m-%d %H:%M %z}"


def percent(share: float) -> str:
    """A length for a style."""
    return f"{100 * share:.2f}%"


def clip(text: object, length: int = 300) -> str:
    """The middle goes, since long URLs and paths mostly differ at the end."""
    whole, end = str(text), length // 3
    return whole if len(whole) <= length else f"{whole[: length - end - 1]}…{whole[-end:]}"


def highlight(code: str, translate: Callable[[str], str] = str, is_java: bool = False) -> Markup:
    """Each line is an element, so that on a narrow page it wraps below its own indent."""
    marked, at = "", 0
    for token in (_JAVA_TOKEN if is_java else _TOKEN).finditer(code):
        text = translate(token[0]) if token.lastgroup == "comment" else token[0]
        spans = (
            f'<span class="{token.lastgroup}">{escape(line)}</span>' for line in text.split("\n")
        )
        marked += str(escape(code[at : token.start()])) + "\n".join(spans)
        at = token.end()
    lines = (marked + str(escape(code[at:]))).split("\n")
    indents = (len(line) - len(line.lstrip(" ")) for line in lines)
    line_element = '<span class="line" style="--indent:{}">{}\n</span>'
    return Markup("".join(map(line_element.format, indents, lines, strict=False)))


FILTERS: dict[str, Callable[..., Any]] = {
    each.__name__: each
    for each in (number, size, sizes, duration, moment, percent, clip, highlight)
}
