"""Replacing ranges of a text. They come in order, and none overlaps another."""

import re
from collections.abc import Iterable


def spliced(text: str, edits: Iterable[tuple[int, int, str]]) -> str:
    pieces, reached = [], 0
    for start, end, new in edits:
        pieces += [text[reached:start], new]
        reached = end
    return "".join(pieces) + text[reached:]


def blanked(text: str, ranges: Iterable[tuple[int, int]]) -> str:
    """Blanked, not cut, so that offsets hold."""
    return spliced(text, ((start, end, re.sub(r"[^\r\n]", " ", text[start:end])) for start, end in ranges))
