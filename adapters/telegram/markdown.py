"""Markdown as Telegram's text and entities. What Telegram has no style for is drawn with characters."""

import re
from contextlib import nullcontext

from markdown_it.tree import SyntaxTreeNode as Node
from wcwidth import wcswidth

from adapters.telegram.formatted import Formatted
from bridge.chat.markdown import parse

# One link that Telegram dislikes fails the whole message.
_SAFE_LINK = re.compile(r"https?://[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)+(:[1-9]\d{0,3})?([/?#]\S*)?")
_STYLES = {"strong": "bold", "em": "italic", "s": "strikethrough"}
_TASKS = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}
# A wider table wraps on a phone, and reads better as one record after another.
_GRID_WIDTH = 48


class MarkdownWriter:
    def __init__(self, out: Formatted, source: str) -> None:
        self._out, self._source = out, source
        self._quoting = False

    def write(self) -> None:
        self._blocks(parse(self._source).children, "")

    def _blocks(self, nodes: list[Node], indent: str, gap: str = "\n\n") -> None:
        for number, node in enumerate(nodes):
            self._out.add(gap + indent if number else "")
            self._block(node, indent)

    def _block(self, node: Node, indent: str) -> None:
        out = self._out
        match node.type:
            case "heading":
                with out.entity("bold"):
                    self._inline(node, indent)
            case "fence" | "code_block":
                self._code(node.content.rstrip("\n"), node.info.strip().partition(" ")[0])
            case "blockquote":
                # Quotes do not nest.
                was_quoting, self._quoting = self._quoting, True
                with nullcontext() if was_quoting else out.entity("blockquote"):
                    self._blocks(node.children, indent)
                self._quoting = was_quoting
            case "bullet_list" | "ordered_list":
                self._list(node, indent)
            case "table":
                self._table(node)
            case "hr":
                out.add("──────────")
            case _:
                self._inline(node, indent)

    def _code(self, text: str, language: str = "") -> None:
        self._out.new_line()
        with self._out.entity("pre", language=language[:30]):
            self._out.add(text)

    def _list(self, node: Node, indent: str) -> None:
        numbers = [item.info for item in node.children]
        for index, item in enumerate(node.children):
            marker = "•"
            if node.type == "ordered_list":
                # A list may number every item 1.
                marker = f"{int(numbers[0]) + index if len(set(numbers)) == 1 else item.info}."
            self._out.add(f"\n{indent}{marker} " if index else f"{marker} ")
            first = next((child for child in item.walk() if child.type == "text"), None)
            if first and first.token and (box := _TASKS.get(first.content[:4])):
                first.token.content = box + first.content[4:]
            self._blocks(item.children, indent + "   ", "\n")

    def _table(self, node: Node) -> None:
        rows = [row.children for section in node.children for row in section.children]
        lines = self._source.split("\n")[slice(*node.map or (0, 0))]
        # The parser drops the cells that a row has beyond its header's.
        if any(len(re.split(r"(?<!\\)\|", line.strip("> \t").strip("|"))) > len(rows[0]) for line in lines):
            self._code("\n".join(lines))
            return
        texts = [[_plain(cell) for cell in row] for row in rows]
        widths = [max(_width(row[column]) for row in texts) for column in range(len(rows[0]))]
        has_links = any(child.type in ("link", "image") for child in node.walk())
        if len(rows) > 1 and (has_links or sum(widths) + 2 * len(widths) > _GRID_WIDTH):
            self._records(rows[0], rows[1:])
        elif has_links:
            self._code("\n".join(lines))
        else:
            texts.insert(1, ["─" * width for width in widths])
            padded = ([t + " " * (w - _width(t)) for t, w in zip(row, widths, strict=True)] for row in texts)
            self._code("\n".join("  ".join(row).rstrip() for row in padded))

    def _records(self, header: list[Node], rows: list[list[Node]]) -> None:
        for number, row in enumerate(rows):
            for column, (name, cell) in enumerate(zip(header, row, strict=True)):
                self._out.add("\n" if column else "\n\n" if number else "")
                self._inline(name, "")
                self._out.add(": " if _plain(name) else "")
                with nullcontext() if column else self._out.entity("bold"):
                    self._inline(cell, "")

    def _inline(self, parent: Node, indent: str, *, linked: bool = False) -> None:
        out = self._out
        for node in parent.children:
            if node.type in _STYLES:
                with out.entity(_STYLES[node.type]):
                    self._inline(node, indent, linked=linked)
            elif node.type == "code_inline":
                # A link cannot hold code.
                with nullcontext() if linked else out.entity("code"):
                    out.add(node.content)
            elif node.type in ("link", "image"):
                self._link(node, indent, linked=linked)
            elif node.type in ("softbreak", "hardbreak"):
                out.add("\n" + indent)
            elif node.type == "inline":
                self._inline(node, indent)
            else:
                out.add(node.content)

    def _link(self, node: Node, indent: str, *, linked: bool) -> None:
        out, url = self._out, str(node.attrs.get("href") or node.attrs.get("src") or "")
        label = _plain(node)
        if label.strip() in ("", url):
            out.add(url)
        elif _SAFE_LINK.fullmatch(url) and not linked:
            with out.entity("text_link", url=url):
                self._inline(node, indent, linked=True)
        else:
            # After a letter it is more likely code, such as `handlers[name](event)`.
            before, between = ("[", "](") if re.fullmatch(r"[A-Za-z0-9_]", out.last_character) else ("", " (")
            out.add(before)
            self._inline(node, indent, linked=linked)
            out.add(between)
            with nullcontext() if linked or before else out.entity("code"):
                out.add(url)
            out.add(")")
        if title := node.attrs.get("title"):
            out.add(f" ({title})")


def _plain(parent: Node) -> str:
    return "".join(
        node.content for node in parent.walk() if node.type in ("text", "text_special", "code_inline")
    )


def _width(text: str) -> int:
    width: int = wcswidth(text)
    return len(text) if width < 0 else width
