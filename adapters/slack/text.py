"""What a Slack message says, as Markdown. Mentions stay tokens until names can be looked up."""

import re
from collections.abc import Callable, Iterator
from typing import Any

Json = dict[str, Any]

USER_TOKEN = re.compile(r"<@([UW][A-Z0-9]+)(?:\|[^>]*)?>")
_TOKEN = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")


def resolve(text: str, name_of: Callable[[str], str]) -> str:
    """Replace Slack's tokens and its three entities."""

    def spelled(match: re.Match[str]) -> str:
        target, label = match[1], match[2] or ""
        if target.startswith("@"):
            return "@" + escape(name_of(target[1:]))
        if target.startswith("#"):
            return "#" + (label or target[1:])
        if target.startswith("!"):
            return label or "@" + target[1:]
        if not label or label == target:
            return target
        # Slack links a bare domain or address by itself.
        return label if target.partition(":")[2].lstrip("/") == label else f"[{label}]({target})"

    return _TOKEN.sub(spelled, text).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def own_text(message: Json) -> str:
    """A pasted table is in neither `text` nor `files`."""
    blocks = [*message.get("blocks", []), *(b for a in _unshared(message) for b in a.get("blocks", []))]
    return _joined(
        [message.get("text", ""), *(_table(block) for block in blocks if block.get("type") == "table")]
    )


def all_text(message: Json) -> str:
    """For a message that is only quoted. An app's alert keeps its words in blocks and attachments."""
    text = message.get("text", "")
    shown = [
        _block(block) for block in message.get("blocks", []) if block.get("type") != "rich_text" or not text
    ]
    files = [f"[file: {escape(file.get('name') or '?')}]" for file in message.get("files", [])]
    return _joined([text, *shown, *map(attachment_text, message.get("attachments", [])), *files])


def shared(message: Json) -> list[Json]:
    """The messages that this one forwards."""
    return [a for a in message.get("attachments", []) if a.get("is_share") or a.get("is_msg_unfurl")]


def attachment_text(attachment: Json) -> str:
    fields = [f"{field.get('title', '')}: {field.get('value', '')}" for field in attachment.get("fields", [])]
    said = [attachment.get(key, "") for key in ("pretext", "title", "title_link", "text")]
    return _joined([*said, *fields, *map(_block, attachment.get("blocks", []))]) or attachment.get(
        "fallback", ""
    )


def _unshared(message: Json) -> Iterator[Json]:
    return (attachment for attachment in message.get("attachments", []) if attachment not in shared(message))


def _block(node: Any) -> str:
    """The words of any block or element, known to us or not."""
    if isinstance(node, list):
        return _joined([_block(child) for child in node])
    if not isinstance(node, dict) or node.get("type") in ("actions", "button"):
        return ""
    match node.get("type"):
        case "table":
            return _table(node)
        case "user":
            return f"<@{node.get('user_id')}>"
        case "emoji":
            return f":{node.get('name')}:"
        case "link":
            return f"<{escape(node.get('url', ''))}|{escape(node.get('text', ''))}>"
        case "mrkdwn":
            return str(node.get("text", ""))
        case "rich_text_section" | "rich_text_preformatted" | "rich_text_quote":
            return "".join(map(_block, node.get("elements", [])))
    if isinstance(text := node.get("text", node.get("value")), str | int | float):
        return escape(str(text))
    return _block([node.get(key) for key in ("text", "fields", "elements")])


def _table(table: Json) -> str:
    rows = [
        [" ".join(_block(cell).split()).replace("|", "\\|") for cell in row] for row in table.get("rows", [])
    ]
    ruled = [*rows[:1], ["---"] * len(rows[0]), *rows[1:]] if rows else []
    return "\n".join(f"| {' | '.join(row)} |" for row in ruled)


def _joined(texts: list[str]) -> str:
    return "\n".join(dict.fromkeys(text for text in texts if text and text.strip()))
