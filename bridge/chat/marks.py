"""Where inline markup begins and ends in a paragraph's source, which the parser does not tell."""

import re
from dataclasses import dataclass

CJK = re.compile("[\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\uff00-\uffef]")
DUNDER = re.compile(r"__[A-Za-z0-9]\w{0,60}__", re.ASCII)
PRODUCT = re.compile(r"(?<=[A-Za-z0-9])\*\*?(?=[0-9])|(?<=[A-Za-z0-9])\*(?=[A-Za-z])")

_MARK = re.compile(
    r"\\.|`+|\*+|_+|~~+"
    r"|(?P<link>!?\[[^\[\]\n]*+(?:\](?:\((?:[^()\n]|\([^()\n]*+\))*+(?:\)|\Z)|\Z)|\Z))"
    r"|(?P<address><?https?://(?:(?![*`<>\[\]])[!-~])++>?)"
)
_MARKERS = {"*": ["*"], "**": ["**"], "***": ["*", "**"], "_": ["_"], "~~": ["~~"]}


@dataclass(frozen=True, slots=True)
class Mark:
    start: int
    end: int
    marker: str
    """What stands at both ends. A link or an address has none."""
    closed: bool = True
    """If not, it runs to the end of the text, and may yet turn out to be no markup."""

    @property
    def is_style(self) -> bool:
        return self.marker[:1] in ("*", "_", "~")


def is_literal(text: str, start: int, end: int) -> bool:
    """Whether these delimiters belong to something like `__init__.py` or `2*3*4`."""
    product = PRODUCT.match(text, start)
    return bool((product and product.end() == end) or DUNDER.match(text, start))


def marks(text: str) -> list[Mark]:
    """In the order in which they begin."""
    found: list[Mark] = []
    opened: dict[str, int] = {}
    position = 0
    while match := _MARK.search(text, position):
        run, (start, position) = match[0], match.span()
        if match.lastgroup:
            found.append(Mark(start, position, "", match.lastgroup == "address" or run.endswith(")")))
        elif run[0] == "`":
            closing = re.compile(f"(?<!`)`{{{len(run)}}}(?!`)").search(text, position)
            position = closing.end() if closing else position
            found.append(Mark(start, position if closing else len(text), run, bool(closing)))
        elif run in _MARKERS and not is_literal(text, start, position):
            before, after = text[start - 1 : start].strip(), text[position : position + 1].strip()
            if run == "_" and before.isalnum() and after.isalnum():
                continue
            for marker in _MARKERS[run]:
                if before and marker in opened:
                    found.append(Mark(opened.pop(marker), position, marker))
                elif after:
                    opened[marker] = start
    found += [Mark(start, len(text), marker, closed=False) for marker, start in opened.items()]
    return sorted(found, key=lambda mark: (mark.start, -mark.end))


def open_at(text: str, position: int) -> list[str]:
    """The markers in force, outermost first. A single `*` or `_` that never closes is taken for text."""
    markers = []
    for mark in marks(text):
        inside = mark.start + len(mark.marker) < position and (position < mark.end or not mark.closed)
        if inside and mark.marker and (mark.closed or mark.marker not in ("*", "_")):
            markers.append(mark.marker)
            if not mark.is_style:
                break
    return markers
