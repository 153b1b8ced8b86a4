"""Slack's events, in the shapes that it sends."""

from adapters.slack.inbound import Installation, read_event

BOT = Installation("UBOT", "BBOT", "T1", "E1")


def read(text="", *, wrapper=None, **fields):
    event = {"type": "message", "channel": "C1", "user": "U1", "team": "T1", "ts": "20.000100", "text": text}
    return read_event(
        {"type": "event_callback", "team_id": "T1", "event": event | fields} | (wrapper or {}), BOT
    )


def words(text, **style):
    return {"type": "text", "text": text} | ({"style": style} if style else {})


def section(*elements):
    return {"type": "rich_text_section", "elements": list(elements)}


def rich(*parts):
    return {"type": "rich_text", "elements": list(parts)}
