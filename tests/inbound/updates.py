"""Telegram's updates, in the shapes that its Bot API sends."""

from adapters.telegram.inbound import Me, read_update

ME = Me(900, frozenset({"agent_bot", "helper"}))
BOT = {"id": 900, "is_bot": True, "first_name": "Agent", "username": "agent_bot"}
REQUESTER = {"id": 5_000_000_001, "is_bot": False, "first_name": "Requester", "language_code": "zh-hans"}
COLLEAGUE = {"id": 5_000_000_002, "is_bot": False, "first_name": "A", "last_name": "Colleague"}
PRIVATE = {"id": 5_000_000_001, "type": "private", "first_name": "Requester"}
GROUP = {"id": -1001, "type": "supergroup", "title": "Team"}
FORUM = GROUP | {"is_forum": True}


def message(chat=PRIVATE, by=REQUESTER, number=10, **fields):
    return {"message_id": number, "from": by, "chat": chat, "date": 1_790_000_000, **fields}


def update(chat=PRIVATE, **fields):
    return {"update_id": 1, "message": message(chat, **fields)}


def read(chat=PRIVATE, **fields):
    return read_update(update(chat, **fields), ME)


def entity(text, part, kind, **details):
    offset, length = (len(s.encode("utf-16-le")) // 2 for s in (text[: text.index(part)], part))
    return {"type": kind, "offset": offset, "length": length, **details}


def marked(text, part, kind, **details):
    return {"text": text, "entities": [entity(text, part, kind, **details)]}


def captioned(text, part, kind):
    return {"caption": text, "caption_entities": [entity(text, part, kind)]}


def photo(name):
    return [
        {"file_id": f"{name}-small", "file_unique_id": "s", "width": 90, "height": 60, "file_size": 900},
        {"file_id": name, "file_unique_id": "l", "width": 1280, "height": 853, "file_size": 90_000},
    ]


def refs(item):
    return [attachment.ref for attachment in item.attachments]
