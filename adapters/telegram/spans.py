"""The styles, code and links within a paragraph, as entities."""

import re
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import takewhile

from markdown_it.token import Token

from adapters.telegram.formatted import MENTION, SAFE_LINK, Formatted

_STYLES = {"strong": "bold", "em": "italic", "s": "strikethrough"}
_WORD = re.compile("[A-Za-z0-9_]")


def write_inline(out: Formatted, tokens: list[Token], indent: str, *, linked: bool = False) -> None:
    opened: list[tuple[str, int]] = []
    remaining: Iterator[Token] = iter(tokens)
    for token in remaining:
        if token.type == "link_open":
            label = list(takewhile(lambda inner: inner.type != "link_close", remaining))
            _link(out, token, label, indent, linked=linked)
        elif token.type == "image":
            _link(out, token, token.children or [], indent, linked=linked)
        elif token.tag in _STYLES and token.nesting > 0:
            opened.append((_STYLES[token.tag], out.length))
        elif token.tag in _STYLES and opened:
            out.mark(*opened.pop())
        elif token.type == "code_inline":
            # A link cannot hold code.
            with nullcontext() if linked else out.entity("code"):
                out.add(token.content)
        else:
            out.add("\n" + indent if token.tag == "br" else token.content)


def plain_text(tokens: list[Token]) -> str:
    """An image or a link without a label is shown as its address."""
    return "".join(token.content for token in tokens) or "".join(map(_address, tokens))


def _address(token: Token) -> str:
    return str(token.attrs.get("href") or token.attrs.get("src") or "")


def _link(out: Formatted, link: Token, label: list[Token], indent: str, *, linked: bool) -> None:
    url, words = _address(link), plain_text(label).strip()
    if link.markup == "autolink":
        out.add(words)
    elif words in ("", url) and SAFE_LINK.fullmatch(url):
        out.add(url)
    elif SAFE_LINK.fullmatch(url) and not (linked or MENTION.search(words) or words.startswith("/")):
        with out.entity("text_link", url=url):
            write_inline(out, label, indent, linked=True)
    else:
        # After a letter it is more likely code, such as `handlers[name](event)`.
        is_code = not words or _WORD.match(out.last_character) or out.last_character in ("]", ")")
        out.add("[" if is_code else "")
        write_inline(out, label, indent, linked=linked)
        out.add("](" if is_code else " (")
        with nullcontext() if linked or is_code or SAFE_LINK.fullmatch(url) else out.entity("code"):
            out.add(url)
        out.add(")")
    if title := link.attrs.get("title"):
        out.add(f" ({title})")
