"""How numbers, times and code are written in the report."""

import keyword
import re
from collections.abc import Callable
from datetime import datetime
from typing import Any

from markupsafe import Markup, escape

# Pygments alone would take as long as the rest of the report.
_TOKEN = re.compile(
    r"""(?P<comment>"{3}[\s\S]*?"{3}|#.*)"""
    r"""|(?P<literal>"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\b[0-9][0-9_.]*)"""
    rf"|(?P<keyword>\b(?:{'|'.join(keyword.kwlist)})\b)"
)


def number(value: int) -> str:
    return f"{value:,}"


def size(count: float) -> str:
    """In powers of 2, as Hadoop counts blocks and splits."""
    for unit in ("B", "KiB", "MiB", "GiB"):
        if count < 1000:
            return f"{count:.3g} {unit}" if count < 100 else f"{count:.0f} {unit}"
        count /= 1024
    return f"{count:,.2f} TiB"


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds < 10 else f"{seconds:,.1f} s"


def moment(when: float | str) -> str:
    """Seconds since the epoch, or ISO 8601, in this machine's time zone."""
    time = datetime.fromisoformat(when) if isinstance(when, str) else datetime.fromtimestamp(when)
    return f"{time.astimezone():%Y-%m-%d %H:%M %z}"


def percent(share: float) -> str:
    """A length for a style."""
    return f"{100 * share:.2f}%"


def clip(text: object, length: int = 120) -> str:
    whole = str(text)
    return whole if len(whole) <= length else whole[: length - 1] + "…"


def highlight(code: str) -> Markup:
    pieces, at = [], 0
    for token in _TOKEN.finditer(code):
        span = f'<span class="{token.lastgroup}">{escape(token[0])}</span>'
        pieces += [str(escape(code[at : token.start()])), span]
        at = token.end()
    return Markup("".join(pieces)) + code[at:]


FILTERS: dict[str, Callable[..., Any]] = {
    each.__name__: each for each in (number, size, duration, moment, percent, clip, highlight)
}
