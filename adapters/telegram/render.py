"""Parts as Telegram messages. Pure."""

from adapters.telegram.api import Json
from adapters.telegram.formatted import Formatted
from adapters.telegram.markdown import MarkdownWriter
from bridge.chat.adapter import Payload
from bridge.chat.parts import Button, Markdown, Panel, Span

TEXT_LENGTH = 4096
# Beyond these, entities are dropped without a word, or the message is refused.
_MOST_ENTITIES = 100
_ENTITY_BYTES = 8000

_TONES = {"plain": {}, "good": {"style": "success"}, "bad": {"style": "danger"}}


def render(content: Markdown | Panel) -> Payload | None:
    out = Formatted()
    if isinstance(content, Panel):
        return _panel(out, content)
    MarkdownWriter(out, content.source).write()
    text, entities = out.finish()
    entity_bytes = sum(len(entity.get("url", "").encode()) + 16 for entity in entities)
    if len(text) > TEXT_LENGTH or len(entities) > _MOST_ENTITIES or entity_bytes > _ENTITY_BYTES:
        return None
    return {"text": text, "entities": entities} if text.strip() else {}


def _panel(out: Formatted, panel: Panel) -> Payload:
    for span in panel.spans:
        _span(out, span)
    text, entities = out.finish()
    if len(entities) > _MOST_ENTITIES:
        entities = [{"type": "pre", "offset": 0, "length": len(text.encode("utf-16-le")) // 2}]
    payload: Json = {"text": text, "entities": entities, "disable_notification": panel.quiet}
    if panel.buttons:
        payload["reply_markup"] = {"inline_keyboard": [list(map(_button, row)) for row in panel.buttons]}
    return payload


def _span(out: Formatted, span: Span) -> None:
    match span.style:
        case "plain":
            out.add(span.text)
        case "block":
            out.new_line()
            with out.entity("pre", language=span.ref):
                out.add(span.text)
            out.new_line()
        case "mention":
            with out.entity(
                "text_mention", user={"id": int(span.ref), "is_bot": False, "first_name": span.text}
            ):
                out.add(span.text)
        case style:
            with out.entity({"strong": "bold", "code": "code", "command": "bot_command"}[style]):
                out.add(span.text)


def _button(button: Button) -> Json:
    return {"text": button.label, "callback_data": button.value} | _TONES[button.tone]
