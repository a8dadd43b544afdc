"""Choose the layout that reads a sample of a file's lines best."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NoReturn

import polars as pl

from labjobs.datasets.lines import BLANK, BOM
from workflows.intake.headers import Header, find_header
from workflows.intake.kinds import Arrangement, Kind, Sample, lab_kinds, mostly
from workflows.intake.layout import Columns, Layout
from workflows.intake.source import Unfit
from workflows.intake.splitters import Plain, Quoted, Shaped

_SAMPLE_LINES = 16
_LINE_CHARS = 1 << 16


def recognise_layout(text: bytes, kind: Kind) -> tuple[Layout | None, str]:
    """The layout of a UTF-8 text, which is None if it is canonical, and its description."""
    everything = text.splitlines()
    lines = _sample(everything, _SAMPLE_LINES)
    if not lines:
        return None, "empty"
    best = _best(_arrangements(kind, lines), lines, kind)
    if best is None or best[0] != kind.canonical:
        # Whether quotes are quoting shows only in the lines that have them.
        quoting = [line for line in everything if b'"' in line] if b'"' in text else []
        more = _sample(quoting, _SAMPLE_LINES) if best else _sample(everything, 40 * _SAMPLE_LINES)
        if more:
            lines += more
            best = _best(_arrangements(kind, lines), lines, kind)
    header = find_header(lines, kind, _row_test(best, kind) if best else lambda line: False)
    headings = header.headings if header else ()
    if header:
        lines += _sample([line for line in everything if b'"' in line], _SAMPLE_LINES)
        lines = [line for line in lines if line not in headings]
        options = _arrangements_under(header, kind, lines)
        best = _best(options, lines, kind, headed=True) or options[0]
    elif best is None:
        if not mostly(lines, f"(?s).*?(?:{kind.trace}).*") or _other_kind(kind, lines):
            _refuse(kind, lines)
        best = (kind.shaped or [(kind.splitters[0], kind.columns)])[0]
        best = (kind.canonical, kind.columns) if kind.names else best
    return _layout(best, headings, lines, kind)


def _sample(lines: list[bytes], count: int) -> list[str]:
    """The first lines that are not blank, then as many again from all over."""
    start = next((at for at, line in enumerate(lines) if line.strip()), 0)
    rest = lines[start + count :]
    chosen = lines[start : start + count] + rest[:: len(rest) // count + 1]
    decoded = (line[:_LINE_CHARS].decode(errors="replace").lstrip(BOM) for line in chosen)
    return [line for line in decoded if line.strip(BLANK)]


def _arrangements(kind: Kind, lines: list[str]) -> Iterator[Arrangement]:
    """The ways to read a file that has no header, from the likeliest on."""
    if kind.canonical in (*kind.splitters, *dict(kind.shaped)):
        yield kind.canonical, kind.columns
    text = "".join(lines)
    splitters = [way for way in kind.splitters if way.separator in text or len(kind.columns) == 1]
    for splitter in splitters:
        # A table that does not start in a sheet's first column, or that has empty ones after it.
        rows = [cells for line in lines if any(cells := splitter.split(line))]
        width = len(rows[len(rows) // 2]) if rows else 0
        used = [at for at in range(width) if any(row[at] for row in rows if len(row) == width)]
        for order in kind.orders:
            if used and len(order) < width and used[-1] - used[0] + 1 == len(order):
                yield splitter, (None,) * used[0] + order + (None,) * (width - used[-1] - 1)
            elif splitter.separator == "\t" or len(order) > len(kind.columns):
                yield splitter, order
    yield from kind.shaped
    yield from ((splitter, order) for splitter in splitters for order in kind.orders)


def _arrangements_under(header: Header, kind: Kind, lines: list[str]) -> list[Arrangement]:
    named = [name for name in header.columns if name]
    missing = [name for name in kind.dataset.columns if name not in named]
    splitters = [way for way in kind.splitters if way.separator == header.separator]
    options = [] if missing else [(splitter, header.columns) for splitter in splitters]
    in_order = named == [name for name in kind.columns if name in named]
    if in_order and (len(header.columns) <= len(kind.columns) or missing):
        usual = list(_arrangements(kind, lines))
        if not missing or not lines or _best(usual, lines, kind):
            options = [*usual, *options] if len(kind.splitters) > 1 else [*options, *usual]
    if not options:
        raise Unfit(
            f"has the header {_quote(header.headings[-1])}, but no column can be told to be the "
            f"{(missing or named)[0]}. Head the columns {', '.join(kind.dataset.columns)}."
        )
    return options


def _row_test(arrangement: Arrangement, kind: Kind) -> Callable[[str], bool]:
    splitter, columns = arrangement
    shapes = [
        (at, re.compile(f" *(?:{kind.shapes[name]}) *").fullmatch)
        for at, name in enumerate(columns)
        if name in kind.shapes
    ]

    def is_row(line: str) -> bool:
        cells = splitter.split(line)
        return len(cells) == len(columns) and all(fits(cells[at]) for at, fits in shapes)

    return is_row


def _best(
    options: Iterator[Arrangement] | list[Arrangement],
    lines: list[str],
    kind: Kind,
    headed: bool = False,
) -> Arrangement | None:
    """The first of those that read most rows. A row that needs its quoting counts twice."""
    best, most = None, 0
    doubt = any('"' in line for line in lines)
    for option in options:
        splitter = option[0]
        rows = list(filter(_row_test(option, kind), lines))
        score = len(rows)
        # A raw log's quotes are never quoting; under a header, tabs may come from a spreadsheet.
        if doubt and isinstance(splitter, Quoted) and (headed or splitter.separator != "\t"):
            score += sum(map(partial(_needs_quoting, splitter), rows))
        if score > most:
            best, most = option, score
        if option == (kind.canonical, kind.columns) and not headed and 2 * score >= len(lines):
            return best
        if len(rows) == len(lines) and not doubt:
            return best
    return best


def _needs_quoting(splitter: Quoted, line: str) -> bool:
    cells = splitter.split(line)
    return cells != Plain.split(splitter, line) and any(
        '"' in cell or splitter.separator in cell for cell in cells
    )


def _layout(
    arrangement: Arrangement, headings: tuple[str, ...], lines: list[str], kind: Kind
) -> tuple[Layout | None, str]:
    splitter, columns = arrangement
    sample = _values(columns, list(map(splitter.split, lines)))
    repairs = []
    # One column cannot be padded for alignment with another, and the scan trims a lone number.
    if len(columns) > 1 and any(mostly(sample[n], " .*|.* ") for n in kind.shapes if n in sample):
        repairs.append({name: pl.col(name).str.strip_chars(" ") for name in sample})
        sample = {name: [value.strip(" ") for value in sample[name]] for name in sample}
    for name, loss in kind.losses.items():
        if mostly(sample[name], loss):
            example = next(value for value in sample[name] if re.fullmatch(loss, value))
            raise Unfit(
                f"has lost data: a spreadsheet has cut the {name} short, as in {example}. "
                "Give the original file, or import that column as text before saving."
            )
    repairs += kind.repairs(sample)
    notes = [kind.describe(columns, sample)]
    if splitter != kind.canonical:
        notes.append(
            "quoted" if isinstance(splitter, Shaped) and not kind.orders[1:] else str(splitter)
        )
    if headings:
        notes.append("header")
    if arrangement == (kind.canonical, kind.columns) and not headings and not repairs:
        return None, ", ".join(notes)
    return Layout(splitter, columns, headings, repairs, kind.refusals(splitter)), ", ".join(notes)


def _values(columns: Columns, rows: list[list[str]]) -> Sample:
    rows = [row for row in rows if len(row) == len(columns) and any(row)]
    return {name: [row[at] for row in rows] for at, name in enumerate(columns) if name}


def _other_kind(kind: Kind, lines: list[str]) -> Kind | None:
    for other in lab_kinds().values():
        best = other is not kind and _best(_arrangements(other, lines), lines, other)
        if best and 2 * sum(map(_row_test(best, other), lines)) >= len(lines):
            return other
    return None


def _refuse(kind: Kind, lines: list[str]) -> NoReturn:
    if other := _other_kind(kind, lines):
        raise Unfit(
            f"is not {kind.noun}: it looks like {other.noun}. Give it as --{other.dataset.name}."
        )
    raise Unfit(
        f"is not {kind.noun}: it starts with {_quote(lines[0])}, where a line should hold "
        f"{kind.example}. If it is plain text, give it as --text."
    )


def _quote(line: str) -> str:
    return repr(line if len(line) <= 80 else line[:80] + "…")
