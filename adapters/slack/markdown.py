"""Markdown rewritten where Slack's own parser would lose some of it, or leave its markup showing."""

import re
from dataclasses import dataclass

from bridge.chat.markdown import DEEPEST, Block, by_section, cells_of, leaves, margin_of, parse, prefix_of
from bridge.chat.marks import CJK, DUNDER, PRODUCT, Mark, marks
from bridge.chat.spelling import fenced

ZERO_WIDTH = "\u200b"

_MOST_COLUMNS = 20
_MARKUP = re.compile(r"[|#*\[`~_]")
_RULE_OR_DEEP_LINE = re.compile(r"\n(?:[ \t>]*+[-=][-= \t]*+(?!.)|[ \t>+\d.)-]{16})")
_WEB_LINK = re.compile(r"\]\(<?(?:https?://|mailto:)", re.IGNORECASE)
_DEFINITION = re.compile(r"\[(?=[^\[\]]*+\]:)")
_NAME_WITH_DUNDER = re.compile(rf"(?<![\w./\\])[\w./]{{0,100}}?{DUNDER.pattern}(?:[./]?\w)*+", re.ASCII)


@dataclass(frozen=True, slots=True)
class Section:
    text: str
    structures: int = 0
    """How many blocks of their own Slack makes of it, beside those for running text."""
    table_rows: int = 0


def _rewrite(source: str) -> Section:
    if not (_MARKUP.search(source) or _RULE_OR_DEEP_LINE.search("\n" + source)):
        return Section(source)
    found = list(leaves(parse(source)))
    if any(len(parents) >= DEEPEST for _, parents in found):
        return Section(fenced(source.rstrip()) + "\n\n", 1)
    lines, blocks = source.split("\n"), [leaf for leaf, _ in found]
    for block in reversed(blocks):
        own = lines[block.first : block.end]
        if block.kind == "fence":
            own = _fence(block, own)
        elif block.kind == "table":
            followed = any(line.strip("> \t") for line in lines[block.end : block.end + 1])
            own = _table(block, own) + [margin_of(own[0])] * followed
        elif block.kind in ("paragraph", "heading"):
            own = [_inline("\n".join(own))]
        lines[block.first : block.end] = own
    structures = sum(block.kind in ("table", "heading", "hr", "fence") for block in blocks)
    return Section("\n".join(lines), structures, max((len(block.rows) for block in blocks), default=0))


rewrite = by_section(_rewrite)


def _fence(block: Block, lines: list[str]) -> list[str]:
    prefix, margin = prefix_of(lines[0]), margin_of(lines[0])
    if block.remark:
        literal = re.sub(r"[\\`*_~\[<#>+=|-]", r"\\\g<0>", block.remark)
        lines[:1] = [prefix + literal, margin + block.marker + block.language]
    return [*lines, margin + block.marker] if block.is_open_fence else lines


def _table(block: Block, lines: list[str]) -> list[str]:
    prefix, margin, width = prefix_of(lines[0]), margin_of(lines[0]), len(block.rows[0])
    if width > _MOST_COLUMNS:
        rows = [margin + line.removeprefix(prefix_of(line)) for line in lines]
        return [f"{prefix}```", *rows, f"{margin}```"]
    for number, row in enumerate(block.rows[1:], 2):
        if len(cells_of(lines[number].removeprefix(margin))) > width:
            lines[number] = f"{margin}|{'|'.join(row)}|"
    return [_inline(line) for line in lines]


def _inline(text: str) -> str:
    insertions: list[tuple[int, str]] = []
    prose = text
    for mark in marks(text):
        if mark.closed and mark.is_style:
            insertions += _padding(text, mark)
        elif mark.closed:
            source = text[mark.start : mark.end]
            prose = prose[: mark.start] + " " * len(source) + prose[mark.end :]
            # A path or `handlers[name](event)` would become a link that hides its target and leads nowhere.
            if not mark.marker and source[0] in "![" and not _WEB_LINK.search(source):
                insertions.append((text.index("[", mark.start), "\\"))
    if definition := _DEFINITION.match(prose, len(prefix_of(text))):
        insertions.append((definition.start(), "\\"))
    if "__" in prose and "`" not in prose:
        insertions += [(at, "`") for name in _NAME_WITH_DUNDER.finditer(prose) for at in name.span()]
    if prose.count("*") > 1:
        insertions += [(at, "\\") for stars in PRODUCT.finditer(prose) for at in range(*stars.span())]
    for position, insertion in sorted(set(insertions), reverse=True):
        text = text[:position] + insertion + text[position:]
    return text


def _padding(text: str, mark: Mark) -> list[tuple[int, str]]:
    """CommonMark ignores a marker that has punctuation inside it and a letter outside, as in `**注意：**这是`."""
    source, character = text[mark.start : mark.end], mark.marker[0]
    start = mark.end - len(source.lstrip(character))
    end = mark.start + len(source.rstrip(character))
    sides = [
        (start, text[start : start + 1], text[mark.start - 1 : mark.start]),
        (end, text[end - 1 : end], text[mark.end : mark.end + 1]),
    ]
    return [
        (position, ZERO_WIDTH)
        for position, inside, outside in sides
        if outside.isalnum() and not inside.isalnum() and CJK.search(inside + outside)
    ]
