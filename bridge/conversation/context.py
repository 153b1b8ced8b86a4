"""What was said in a thread that the agent has not heard."""

import structlog

from bridge.chat.adapter import Action
from bridge.chat.commands import parse_command
from bridge.chat.errors import PlatformError, RateLimited, Unavailable
from bridge.chat.inbound import Message, Quote
from bridge.conversation.state import Conversation
from bridge.delivery.budget import Priority
from bridge.store.inboxes import Inboxes
from bridge.tasks import Backoff

log = structlog.get_logger()

_ATTEMPTS = 4


async def unheard(conversation: Conversation, messages: list[Message]) -> list[Quote] | None:
    """None if the thread could not be read. The turn then goes ahead without it."""
    services, address, after = conversation.services, conversation.address, conversation.record.heard_until
    if not services.adapter.traits.reads_threads or address.thread in ("", messages[-1].id):
        return []
    if address.private and after:
        return []
    cost, backoff = services.adapter.cost(Action.READ, address), Backoff()
    for _ in range(_ATTEMPTS):
        await services.outlet.budget.spend(cost, Priority.OWED)
        try:
            async with services.outlet.calling(cost):
                quotes = await services.adapter.earlier(address, after, messages[-1].id)
        except (RateLimited, Unavailable):
            await backoff.pause()
        except PlatformError as error:
            log.warning("thread unreadable", error=str(error))
            break
        else:
            if others := {quote.person_id for quote in quotes} - {"", messages[0].sender.id}:
                await Inboxes(services.space).partner(conversation.id, others.pop())
            own = {message.id for message in messages}
            return [
                q for q in quotes if q.message_id not in own and q.text.strip() and not parse_command(q.text)
            ]
    return None
