"""Cuts Markdown that is too long for one message at the best break nearby."""

import re
from collections.abc import Callable

from markdown_it import MarkdownIt

_BLOCKS = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["inline", "reference"])

# Best first: a paragraph, a line that begins a block of its own, any line, a sentence, a word.
_BREAKS = [
    re.compile(pattern) for pattern in (r"\n\n(?=\S)", r"\n(?=\S)", r"\n", r"[.!?] |[。！？]", r"\s|[，；、]")
]
_NEARBY = 0.7
_SHORTEST = 16


def cut(source: str, length: int, fits: Callable[[str], bool]) -> tuple[str, str]:
    """A head that fits and the rest, which is empty if all of it does.

    The cut depends only on the first `length` characters, so it stays put while a draft grows.
    """
    if len(source) <= length and fits(source):
        return source, ""
    window = min(length, len(source) - 1)
    while True:
        head, rest = _cut_at(source, _best_break(source[:window]))
        if window <= _SHORTEST or fits(head):
            return head, rest
        window = int(window * 0.8)


def _best_break(window: str) -> int:
    for pattern in _BREAKS:
        if ends := [match.end() for match in pattern.finditer(window, int(len(window) * _NEARBY))]:
            return ends[-1]
    return max(len(window), 1)


def _cut_at(source: str, position: int) -> tuple[str, str]:
    """A code block or a table that the cut falls in is closed, and opened again in the rest."""
    head, rest = source[:position], source[position:]
    lines = head.removesuffix("\n").split("\n")
    for token in _BLOCKS.parse(head):
        if not token.map or token.map[1] < len(lines):
            continue
        first = token.map[0]
        if token.type == "fence" and len(token.content.splitlines()) >= len(lines) - first - 1:
            margin = re.sub(r"[^>\s]", " ", lines[first].partition(token.markup)[0])
            opening = lines[first].partition(token.markup)[0] + token.markup + token.info + "\n"
            if len(opening) < position / 2:
                closed = head.removesuffix("\n") + f"\n{margin}{token.markup}"
                return closed, opening + ("" if head.endswith("\n") else margin) + rest
        if token.type == "table_open" and head.endswith("\n") and "|" in rest.partition("\n")[0]:
            header = "\n".join(lines[first : first + 2]) + "\n"
            if len(header) < position / 2:
                return head, header + rest
    return head, rest
