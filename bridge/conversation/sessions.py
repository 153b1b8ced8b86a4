"""Gives a conversation a Forward session, under the right Identity."""

import secrets
from functools import partial

from bridge.chat.address import Person
from bridge.chat.parts import one_line
from bridge.conversation.services import for_chat
from bridge.conversation.state import Conversation
from bridge.forward.errors import Refused


class SessionGone(Exception):
    """The session is archived, terminated or missing."""


async def create_session(conversation: Conversation, requester: Person, key: str) -> str:
    """Called again with the same key, it finds the same session."""
    services, address = conversation.services, conversation.address
    # A shared conversation runs as the chat, so that nobody acts with a colleague's memory or credentials.
    if address.private:
        kind, owner, name = "user", requester.id, one_line(requester.name, 60)
    else:
        kind, owner = "chat", await services.directory.home(address.chat)
        name = f"chat {owner}"
    title = f"{services.adapter.traits.title}: {name}"
    identity_id = for_chat(services.settings.identities, owner, *([] if address.private else [address.chat]))
    if identity_id is None:
        external_id = f"im:{services.platform}:{services.adapter.bot_id}:{kind}:{owner}"
        identity_id = (await services.forward.identity(external_id, title)).id

    metadata = {"source": "im", "platform": services.platform, "chat_id": address.chat}
    metadata |= {"thread_id": address.thread} if address.thread else {}
    template_id = await conversation.template_id()
    create = partial(services.forward.create_session, identity_id, template_id, title, metadata)
    try:
        return (await create(f"{key}-{identity_id}-{template_id}")).id
    except Refused as refused:
        if refused.status != 409 or refused.code == "identity_disabled":
            raise
    # A key is refused while its first call still runs. The session that comes of that one stays empty.
    return (await create(secrets.token_hex(16))).id
