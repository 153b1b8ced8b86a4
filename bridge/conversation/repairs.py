"""Puts right a finished reply that a late write may have spoiled, by showing it again."""

import structlog

from bridge.chat.parts import Part
from bridge.conversation.activity import Activity
from bridge.conversation.patience import Patience
from bridge.conversation.reply import Reply
from bridge.conversation.state import Conversation
from bridge.delivery.delivery import Delivery
from bridge.store.ledger import Ledger
from bridge.store.records import InboxEntry, LateWrite
from bridge.turn.record import Outcome

log = structlog.get_logger()


def drop_repeats(conversation: Conversation) -> bool:
    """One look, after the last late write to a message, does for all. Otherwise an outage would fill the inbox."""
    waiting = sorted(conversation.items(LateWrite), key=lambda pair: pair[1].check_at)
    last = {(late.reply_id, late.key, late.message_id): entry.id for entry, late in waiting}
    conversation.consume(entry for entry, _ in waiting if entry.id not in last.values())
    return len(last) < len(waiting)


class Repairs(Activity):
    def due_at(self) -> float | None:
        return min((late.check_at for _, late in self._waiting()), default=None)

    async def step(self) -> None:
        conversation, services = self.conversation, self.services
        entry, late = self._waiting()[0]
        ledger = await Ledger(conversation.lease, late.reply_id).load()
        if ledger.closed_turn and ledger.closed_turn.outcome != Outcome.SET_ASIDE:
            reply = Reply(conversation, ledger.closed_turn, ledger)
            if reply.record.start:
                await Patience(services.forward, services.policy.template_id, 0, None)(reply.catch_up)
            delivery = reply.delivery
        else:
            # A notice is never edited, so all that can be wrong with it is a second copy. A turn that was
            # set aside may fail again if it is replayed, so its dead buttons are simply taken away.
            dead = [
                Part(key.rpartition("/")[0], None)
                for key, shown in ledger.entries.items()
                if shown.has_buttons
            ]
            apology = conversation.words(None).panel("turn.unshowable")
            delivery = Delivery(services.outlet, conversation, ledger, late.reply_to, lambda: dead, apology)
        await delivery.doubt(late)
        await delivery.converge()
        log.info("reply repaired", turn=late.reply_id)
        conversation.consume([entry])
        await conversation.save()

    async def give_up(self, error: Exception) -> None:
        log.warning("repair dropped", error=type(error).__name__)
        self.conversation.consume([self._waiting()[0][0]])
        await self.conversation.save()

    def _waiting(self) -> list[tuple[InboxEntry, LateWrite]]:
        """The open turn sees to its own, and so does a notice that is being said."""
        record = self.conversation.record
        busy = {reply.id for reply in (record.turn, *record.notices) if reply}
        waiting = [
            (entry, late) for entry, late in self.conversation.items(LateWrite) if late.reply_id not in busy
        ]
        return sorted(waiting, key=lambda pair: pair[1].check_at)
