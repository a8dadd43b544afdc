"""Sizes as people write them."""

import re


def parse_size(text: str) -> int:
    """Bytes in `4096`, `64KB`, `256 MB` or `1.5g`, where a KB is 2^10 bytes."""
    match = re.fullmatch(r"([0-9]+(?:\.[0-9]+)?) ?([KMGT]?)(?:I?B)?", text.strip().upper())
    size = int(float(match[1]) * 1024 ** " KMGT".index(match[2] or " ")) if match else 0
    if not 0 < size < 2**62:
        raise ValueError(f"{text!r} is not a size: write it like 256MB, 64KB or 4096")
    return size
