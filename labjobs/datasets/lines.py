"""A block of bytes as a frame of numbered lines."""

import polars as pl

BOM = "\ufeff"
BLANK = " \t\f"
# Intake marks a line that it could not convert as <mark><reason><tab><text>. No UTF-8 holds 0xFF.
REFUSED_MARK = b"\xff!\xff"


def unify_line_ends(block: bytes) -> bytes:
    """CRLF and a lone CR end a line, as they do in Hadoop."""
    return block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in block else block


def read_lines(block: bytes) -> pl.DataFrame:
    """The block's lines as a column `line`. Raises ComputeError on invalid UTF-8."""
    # Polars inflates whatever starts like a compressed file, and `x^` does.
    return pl.read_lines(b"\n" + block).slice(1)


def numbered_lines(block: bytes) -> pl.DataFrame:
    """Columns `number` (from 1), `line`, and `reason`, which is null unless the bytes are bad."""
    try:
        lines = read_lines(block).with_columns(reason=pl.lit(None, pl.String))
    except pl.exceptions.ComputeError:
        schema = {"line": pl.String, "reason": pl.String}
        lines = pl.DataFrame(map(_decode, block.splitlines()), schema, orient="row")
    if lines["line"].str.starts_with(BOM).any():
        lines = lines.with_columns(pl.col("line").str.strip_chars_start(BOM))
    return lines.with_row_index("number", offset=1)


def _decode(line: bytes) -> tuple[str, str | None]:
    try:
        return line.decode(), None
    except UnicodeDecodeError:
        reason = b"invalid UTF-8"
        if line.startswith(REFUSED_MARK):
            reason, _, line = line.removeprefix(REFUSED_MARK).partition(b"\t")
        return line.decode(errors="backslashreplace"), reason.decode(errors="backslashreplace")
