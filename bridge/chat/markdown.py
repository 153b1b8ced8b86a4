"""Markdown as models write it, parsed so that no word of an answer is lost."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, emphasis
from markdown_it.tree import SyntaxTreeNode

_CJK = re.compile("[\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\uff00-\uffef]")
_WORD = re.compile("[A-Za-z0-9]")


class _Parser(MarkdownIt):
    """Links reach the renderer as they were written; it decides which are safe."""

    def validateLink(self, url: str) -> bool:
        return True

    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link


def _emphasis(state: StateInline, silent: bool) -> bool:
    start, known = state.pos, len(state.delimiters)
    if not emphasis.tokenize(state, silent):
        return False
    before, run, after = (
        state.src[start - 1 : start],
        state.src[start : state.pos],
        state.src[state.pos : state.pos + 1],
    )
    for delimiter in state.delimiters[known:]:
        if run.startswith("__") or (run == "*" and _WORD.match(before) and _WORD.match(after)):
            # `__init__.py` and `2*3*4`
            delimiter.open = delimiter.close = False
        elif run.startswith("*") and _CJK.search(before + after):
            # CommonMark wants a space beside punctuation, and so leaves `**注意：**这是` unbolded.
            delimiter.open |= bool(after.strip())
            delimiter.close |= bool(before.strip())
    return True


# HTML stays text, and so do link definitions, which would otherwise vanish.
_PARSER = _Parser("commonmark", {"html": False, "maxNesting": 100})
_PARSER.enable(["table", "strikethrough"]).disable("reference")
_PARSER.inline.ruler.at("emphasis", _emphasis)


def parse(source: str) -> SyntaxTreeNode:
    return SyntaxTreeNode(_PARSER.parse(source))
