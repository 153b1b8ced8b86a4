"""Slack's events as plain facts. Pure."""

from dataclasses import dataclass

from adapters.slack.text import USER_TOKEN, Json, attachment_text, own_text, shared
from bridge.chat.address import Address, Person, Standing
from bridge.chat.inbound import Attachment, Click, Ignored, Message, Quote, Reach

_FROM_A_PERSON = (None, "file_share", "thread_broadcast")
_SYSTEM_USERS = ("USLACK", "USLACKBOT")


@dataclass(frozen=True, slots=True)
class Installation:
    user_id: str
    bot_id: str
    team_id: str
    enterprise_id: str

    def is_home(self, *team_ids: str | None) -> bool:
        return any(team and team in (self.team_id, self.enterprise_id) for team in team_ids)


def read_event(body: Json, bot: Installation) -> Message | Ignored:
    """A mention arrives twice, as `message` and as `app_mention`, and both must read the same."""
    event = body.get("event", {})
    channel, ts, user = event.get("channel", ""), event.get("ts", ""), event.get("user", "")
    if event.get("type") not in ("message", "app_mention"):
        return Ignored("other")
    if event.get("subtype") == "message_changed" or event.get("edited"):
        return Ignored("edit", channel, ts)
    if event.get("bot_id") or user in (bot.user_id, *_SYSTEM_USERS):
        return Ignored("bot", channel, ts)
    if event.get("subtype") not in _FROM_A_PERSON or not (user and ts):
        return Ignored("other", channel, ts)

    private, thread = channel.startswith("D"), event.get("thread_ts", "")
    mentioned = set(USER_TOKEN.findall(event.get("text", "")))
    reach = Reach.DIRECT if private or bot.user_id in mentioned else Reach.THREAD if thread else Reach.AMBIENT
    forwards = shared(event)
    files = [*event.get("files", []), *(file for forward in forwards for file in forward.get("files", []))]
    team = event.get("user_team") or event.get("team")
    return Message(
        address=Address(channel, thread if private else thread or ts, private),
        id=ts,
        sender=_person(
            user, foreign=bool(body.get("is_ext_shared_channel") and team and not bot.is_home(team))
        ),
        text=_without_address(own_text(event), bot),
        reach=reach,
        quotes=tuple(Quote(forward.get("author_name", ""), attachment_text(forward)) for forward in forwards),
        attachments=tuple(map(_attachment, files)),
        mentions_others=bool(mentioned - {bot.user_id, user}),
    )


def read_click(body: Json) -> Click:
    container, action = body.get("container", {}), body["actions"][0]
    channel = container.get("channel_id") or body["channel"]["id"]
    address = Address(channel, container.get("thread_ts", ""), channel.startswith("D"))
    user = body["user"]["id"]
    return Click(
        address, f"{user}:{action.get('action_ts')}", _person(user, foreign=False), action.get("value", "")
    )


def _person(user_id: str, *, foreign: bool) -> Person:
    """Nobody is a member until `describe` has looked them up. It can only confirm what the event allows."""
    return Person(user_id, user_id, standing=Standing.OUTSIDER if foreign else Standing.PUBLIC)


def _without_address(text: str, bot: Installation) -> str:
    """A mention at either end only addresses the bot. One in the middle is part of the sentence."""
    text = text.strip()
    if (first := USER_TOKEN.match(text)) and first[1] == bot.user_id:
        text = text[first.end() :].lstrip(",:，： \u00a0\n")
    return text.removesuffix(f"<@{bot.user_id}>").strip()


def _attachment(file: Json) -> Attachment:
    """The reference is the file's address, or its id if the event holds only a stub."""
    url = "" if file.get("is_external") else file.get("url_private_download") or file.get("url_private")
    name = file.get("name") or file.get("title") or "file"
    return Attachment(name, file.get("mimetype", ""), file.get("size"), url or file.get("id", ""))
