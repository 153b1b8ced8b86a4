"""What a Telegram message says, as Markdown."""

from collections.abc import Iterator
from typing import Any

from adapters.telegram.api import Json


def entities_of(message: Json) -> list[tuple[Json, str]]:
    """Each entity with its text. Offsets count UTF-16 units."""
    units = _plain(message).encode("utf-16-le")
    entities = message.get("entities") or message.get("caption_entities") or []
    return [(e, _decode(units[2 * e["offset"] : 2 * (e["offset"] + e["length"])])) for e in entities]


def said(message: Json) -> str:
    """Link targets and the bounds of code exist only in entities, so they are written into the text."""
    if rich := message.get("rich_message"):
        return _blocks(rich.get("blocks"))
    units, position, pieces = _plain(message).encode("utf-16-le"), 0, []
    for entity, text in sorted(entities_of(message), key=lambda pair: pair[0]["offset"]):
        marked = _marked(entity, text)
        if marked is not None and 2 * entity["offset"] >= position:
            pieces += [_decode(units[position : 2 * entity["offset"]]), marked]
            position = 2 * (entity["offset"] + entity["length"])
    return "".join([*pieces, _decode(units[position:])]) or _described(message)


def rich_nodes(node: Any) -> Iterator[Json]:
    """Every object in a rich message."""
    if isinstance(node, dict):
        yield node
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from rich_nodes(child)


def _plain(message: Json) -> str:
    return str(message.get("text") or message.get("caption") or "")


def _decode(units: bytes) -> str:
    return units.decode("utf-16-le", errors="replace")


def _marked(entity: Json, text: str) -> str | None:
    match entity["type"]:
        case "text_link":
            return f"[{text}]({entity['url']})"
        case "code":
            return f"`` {text} ``" if "`" in text else f"`{text}`"
        case "pre":
            return f"\n{_fenced(text, entity.get('language', ''))}\n"
    return None


def _fenced(text: str, language: str) -> str:
    fence = "```"
    while fence in text:
        fence += "`"
    return f"{fence}{language}\n{text}\n{fence}"


def _described(message: Json) -> str:
    """Words for the kinds of message that have none."""
    match message:
        case {"venue": venue, "location": {"latitude": latitude, "longitude": longitude}}:
            return f"[Place: {venue.get('title')}, {venue.get('address')} ({latitude}, {longitude})]"
        case {"location": {"latitude": latitude, "longitude": longitude}}:
            return f"[Location: {latitude}, {longitude}]"
        case {"contact": contact}:
            details = (contact.get(key) for key in ("first_name", "last_name", "phone_number"))
            return f"[Contact: {' '.join(filter(None, details))}]"
        case {"poll": poll}:
            return f"[Poll: {poll.get('question')} – {'; '.join(o.get('text', '') for o in poll.get('options', []))}]"
        case {"sticker": sticker}:
            return f"[Sticker {sticker.get('emoji', '')}]"
        case {"dice": dice}:
            return f"[{dice.get('emoji')} shows {dice.get('value')}]"
    return ""


def _blocks(blocks: list[Json] | None) -> str:
    return "\n\n".join(filter(None, map(_block, blocks or [])))


def _block(block: Json) -> str:
    """Types come and go, so an unknown one yields whatever text it has."""
    text = _inline(block.get("text"))
    match block.get("type"):
        case "heading":
            return f"{'#' * min(int(block.get('size') or 1), 6)} {text}"
        case "pre":
            return _fenced(text, block.get("language") or "")
        case "divider":
            return "---"
        case "list":
            items = (
                (item.get("label") or "-", _blocks(item.get("blocks"))) for item in block.get("items", [])
            )
            return "\n".join(f"{label} {body}".replace("\n", "\n  ") for label, body in items)
        case "table":
            rows = [[_inline(cell).replace("|", "\\|") for cell in row] for row in block.get("cells", [])]
            ruled = [*rows[:1], ["---"] * len(rows[0]), *rows[1:]] if rows else []
            text = "\n".join(f"| {' | '.join(row)} |" for row in ruled)
    inside = [_inline(block.get("summary")), text or block.get("expression"), _blocks(block.get("blocks"))]
    body = "\n\n".join(filter(None, [*inside, _inline(block.get("caption"))]))
    return "> " + body.replace("\n", "\n> ") if "quote" in block.get("type", "") else body


def _inline(node: Any) -> str:
    if isinstance(node, list):
        return "".join(map(_inline, node))
    if not isinstance(node, dict):
        return str(node or "")
    text = _inline(node.get("text")) or node.get("alternative_text") or node.get("expression") or ""
    if node.get("type") == "url" and node.get("url") not in (None, text):
        return f"[{text}]({node['url']})"
    return f"`{text}`" if node.get("type") == "code" else text
