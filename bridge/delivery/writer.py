"""Makes one write and keeps the ledger true, whatever happens on the way."""

import asyncio
import secrets
import time
from collections import Counter
from contextlib import suppress
from dataclasses import replace

import structlog

from bridge import telemetry
from bridge.chat.adapter import Action, Target
from bridge.chat.address import Address
from bridge.chat.errors import ContentRefused, Faulted, MessageGone, PlatformError, Unavailable
from bridge.chat.parts import File
from bridge.delivery.outlet import Outlet
from bridge.delivery.plan import STRAY, Write
from bridge.store.inboxes import Inboxes
from bridge.store.lease import Lease, LeaseLost
from bridge.store.ledger import Ledger
from bridge.store.records import LateWrite, LedgerEntry, SetAside

log = structlog.get_logger()

# How long an edit that had no answer may still be on its way.
IN_FLIGHT_SECONDS = 15
_FAULTS_BEFORE_REFUSAL = 8
_REFUSALS_KEPT = 4


async def ask_for_repair(lease: Lease, address: Address, late: LateWrite) -> None:
    """This works even if the lease is lost."""
    # Failures that follow each other closely need only one look between them.
    once = f"{late.reply_id}:{late.key}" if late.check_at > time.time() else secrets.token_hex(8)
    await Inboxes(lease.space).append(
        lease.conversation_id, address, late, once=f"late:{once}", once_seconds=5, urgent=True
    )


class Writer:
    def __init__(self, outlet: Outlet, lease: Lease, ledger: Ledger) -> None:
        self._outlet, self._adapter, self._lease, self._ledger = outlet, outlet.adapter, lease, ledger
        self._faults: Counter[str] = Counter()

    async def make(self, write: Write, target: Target) -> None:
        """Raises a `PlatformError` if the write is still to be made."""
        before = self._ledger.entries.get(write.key)
        if not before or before.chat != target.address.chat:
            before = LedgerEntry(target.address.chat)
        if write.action == Action.READ:
            await self._find(write, before, target)
        elif write.action == Action.DELETE:
            with suppress(MessageGone, ContentRefused):
                async with self._outlet.calling(self._adapter.cost(write.action, target.address)):
                    await self._adapter.delete(target.address, before.message_id)
            await self._ledger.erase(write.key)
        else:
            await self._show(write, before, target)

    async def doubt(self, late: LateWrite, chat: str) -> None:
        """Make the ledger admit that it does not know what this message shows."""
        if not late.key:
            return
        entry = self._ledger.entries.get(late.key) or LedgerEntry(chat)
        if entry.message_id in ("", late.message_id):
            adopted = replace(entry, message_id=late.message_id, digest="", maybe_posted=False)
            await self._ledger.write(late.key, adopted)
        else:
            await self._ledger.write(STRAY + late.message_id, LedgerEntry(chat, late.message_id))

    async def _find(self, write: Write, before: LedgerEntry, target: Target) -> None:
        found = None
        with suppress(ContentRefused, MessageGone):
            async with self._outlet.calling(self._adapter.cost(Action.READ, target.address)):
                found = await self._adapter.find(target, self._tag(write))
        # Without the message there is no text of it to protect from a shorter draft.
        entry = replace(
            before, message_id=found or "", maybe_posted=False, length=before.length if found else 0
        )
        await self._ledger.write(write.key, entry)

    async def _show(self, write: Write, before: LedgerEntry, target: Target) -> None:
        assert write.form
        posting = write.action != Action.EDIT
        intent = replace(before, digest="", length=write.length, maybe_posted=posting)
        intent.unfinished |= write.unfinished
        # This is also the lease check, and the last moment at which one is possible.
        await self._ledger.write(write.key, intent)
        message_id = before.message_id
        try:
            async with self._outlet.calling(self._adapter.cost(write.action, target.address)):
                message_id = await self._send(write, before, target)
            after = replace(
                intent, message_id=message_id, digest=write.form.digest, unfinished=write.unfinished
            )
            after.maybe_posted = False
            after.notified_at = time.time() if posting and write.notifies else before.notified_at
            await self._ledger.write(write.key, after, link=posting and target.address.chained)
        except LeaseLost:
            await self._own_up(write, message_id, target, 0)
            raise
        except asyncio.CancelledError:
            with suppress(TimeoutError):
                async with asyncio.timeout(0.5):
                    await self._own_up(write, message_id, target, IN_FLIGHT_SECONDS)
            raise
        except Unavailable as error:
            await self._own_up(write, message_id, target, IN_FLIGHT_SECONDS)
            if not await self._keeps_failing(write, error):
                raise
            await self._refuse(write, intent, error)
        except ContentRefused as error:
            await self._refuse(write, before, error)
        except MessageGone:
            await self._ledger.erase(write.key)
        except PlatformError:
            await self._ledger.write(write.key, before)
            raise
        else:
            if write.last_resort:
                telemetry.set_aside.labels(self._adapter.traits.name).inc()
                item = SetAside(self._lease.conversation_id, f"reply {write.key}", "", "refused", time.time())
                await self._lease.set_aside(item)

    async def _send(self, write: Write, before: LedgerEntry, target: Target) -> str:
        assert write.form
        body = write.form.body
        if isinstance(body, File):
            async with self._outlet.transfers:
                limit = self._adapter.traits.upload_bytes
                data = await self._outlet.fetch(body.file_id, limit) if body.file_id else body.text.encode()
                return await self._adapter.upload(target, body.name, data)
        if write.action == Action.POST:
            return await self._adapter.post(target, body, self._tag(write))
        await self._adapter.edit(target.address, before.message_id, body)
        return before.message_id

    async def _own_up(self, write: Write, message_id: str, target: Target, wait_seconds: float) -> None:
        """A lease cannot fence a platform. Whoever owns the conversation next looks at this message again."""
        if message_id and write.action != Action.UPLOAD:
            late = LateWrite(self._ledger.reply_id, write.key, message_id, time.time() + wait_seconds)
            await ask_for_repair(self._lease, target.address, late)

    async def _keeps_failing(self, write: Write, error: Unavailable) -> bool:
        """In an outage everything fails, and waiting is right. Here it is only this write that does."""
        if isinstance(error, Faulted) and not write.last_resort and await self._outlet.answers():
            self._faults[write.key] += 1
        return self._faults[write.key] >= _FAULTS_BEFORE_REFUSAL

    async def _refuse(self, write: Write, entry: LedgerEntry, error: PlatformError) -> None:
        assert write.form
        log.warning("content refused", piece=write.key, error=str(error))
        del self._faults[write.key]
        refused = [*entry.refused, write.form.digest][-_REFUSALS_KEPT:]
        await self._ledger.write(write.key, replace(entry, refused=refused))

    def _tag(self, write: Write) -> str:
        return f"{self._ledger.reply_id}/{write.key}"
