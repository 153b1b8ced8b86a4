"""Writing to Slack, and reading back."""

from collections.abc import AsyncIterator
from contextlib import suppress
from decimal import Decimal
from typing import Any

import aiohttp
from slack_sdk.web.async_client import AsyncWebClient
from yarl import URL

from adapters.slack.api import translated, web_client
from adapters.slack.inbound import Installation, without_address
from adapters.slack.people import People
from adapters.slack.settings import SlackSettings
from adapters.slack.text import Json, all_text
from bridge.chat.adapter import Action, Cost, Limit, Payload, Target
from bridge.chat.address import Address, is_later
from bridge.chat.errors import ChatGone, ContentRefused, PlatformError, Unavailable
from bridge.chat.inbound import Attachment, Quote
from bridge.chat.network import Network, read_at_most

FILE_BYTES = 50 * 2**20

_FILE_HOST = URL("https://files.slack.com")
_FILE_TIMEOUT = aiohttp.ClientTimeout(total=None, sock_connect=15, sock_read=60)
_MOST_PAGES = 10
_MOST_REDIRECTS = 5
_METADATA_TYPE = "im_bridge_piece"

# Each method has one budget for the whole workspace, and a 429 blocks that method alone.
_METHODS = {
    Action.POST: Limit("chat.postMessage", 50, 300 / 60),
    Action.EDIT: Limit("chat.update", 20, 50 / 60),
    Action.DELETE: Limit("chat.delete", 20, 50 / 60),
    Action.UPLOAD: Limit("files", 20, 100 / 60),
    Action.READ: Limit("conversations", 40, 50 / 60),
    Action.RECEIPT: Limit("reactions.add", 45, 50 / 60),
}


class Outbound:
    _bot: Installation
    _people: People

    def __init__(self, settings: SlackSettings, network: Network) -> None:
        self._settings, self._network = settings, network
        self._client: AsyncWebClient = web_client(settings, network)

    def cost(self, action: Action, address: Address) -> Cost:
        method = _METHODS[action]
        in_channel = (Limit(f"post:{address.chat}", 3, 1),) if action == Action.POST else ()
        return Cost(method.key, (*in_channel, method))

    async def post(self, target: Target, payload: Payload, tag: str) -> str:
        address = target.address
        with translated():
            reply = await self._client.chat_postMessage(
                channel=address.chat,
                thread_ts=address.thread or None,
                # A preview would make Slack fetch an address that the model chose.
                unfurl_links=False,
                unfurl_media=False,
                mrkdwn=False,
                metadata={"event_type": _METADATA_TYPE, "event_payload": {"tag": tag}},
                **payload,
            )
        # If the thread's root has been deleted, Slack says ok and posts in the channel for all to see.
        if address.thread and reply.get("message") and not reply["message"].get("thread_ts"):
            with suppress(PlatformError):
                await self.delete(address, reply["ts"])
            raise ChatGone("the thread was deleted")
        return str(reply["ts"])

    async def edit(self, address: Address, message_id: str, payload: Payload) -> None:
        with translated():
            await self._client.chat_update(channel=address.chat, ts=message_id, **payload)

    async def delete(self, address: Address, message_id: str) -> None:
        with translated():
            await self._client.chat_delete(channel=address.chat, ts=message_id)

    async def receipt(self, target: Target) -> None:
        with translated():
            await self._client.reactions_add(
                channel=target.address.chat, timestamp=target.reply_to, name="eyes"
            )

    async def upload(self, target: Target, name: str, data: bytes) -> str:
        with translated():
            slot = await self._client.files_getUploadURLExternal(filename=name, length=len(data))
            session = self._network.shared_session(slot["upload_url"])
            async with session.post(slot["upload_url"], data=data, timeout=_FILE_TIMEOUT) as response:
                _check_file_host(response)
            await self._client.files_completeUploadExternal(
                files=[{"id": slot["file_id"], "title": name}],
                channel_id=target.address.chat,
                thread_ts=target.address.thread or None,
            )
        return str(slot["file_id"])

    async def download(self, attachment: Attachment) -> bytes:
        with translated():
            url = URL(attachment.ref)
            if not url.absolute:
                file = (await self._client.files_info(file=attachment.ref))["file"]
                url = URL(file.get("url_private_download") or file.get("url_private") or "")
            # A remote file names any host it likes.
            if not self._may_see_token(url):
                raise ContentRefused("the file is not hosted by Slack")
            return await self._fetch(url, attachment)

    async def _fetch(self, url: URL, attachment: Attachment) -> bytes:
        token = {"Authorization": f"Bearer {self._settings.bot_token.get_secret_value()}"}
        session = self._network.shared_session(str(url))
        # aiohttp drops the header when a redirect leaves the origin.
        async with session.get(
            url, headers=token, max_redirects=_MOST_REDIRECTS, timeout=_FILE_TIMEOUT
        ) as response:
            _check_file_host(response)
            declared_html = "html" in attachment.media_type or attachment.name.lower().endswith(
                (".html", ".htm")
            )
            if response.content_type == "text/html" and not declared_html:
                raise ContentRefused(
                    "a sign-in page came instead of the file; is the files:read scope missing?"
                )
            return await read_at_most(response.content.iter_any(), FILE_BYTES)

    def _may_see_token(self, url: URL) -> bool:
        return url.absolute and url.origin() in (_FILE_HOST, URL(self._settings.api_url).origin())

    async def find(self, target: Target, tag: str) -> str | None:
        """The oldest after the target's message, so that any further copy can be looked for after that."""
        after = target.reply_to
        copies = [
            str(message["ts"])
            async for message in self._messages(
                target.address, oldest=after or None, include_all_metadata=True
            )
            if message.get("bot_id") == self._bot.bot_id
            and ((message.get("metadata") or {}).get("event_payload") or {}).get("tag") == tag
            and is_later(message["ts"], after or "0")
        ]
        return min(copies, key=Decimal, default=None)

    async def earlier(self, address: Address, after: str, before: str) -> list[Quote]:
        # The root comes back whatever the bounds are.
        messages = [
            message
            async for message in self._messages(address, oldest=after or None, latest=before)
            if is_later(before, message["ts"])
            and is_later(message["ts"], after or "0")
            and (message.get("user") != self._bot.user_id or message["ts"] == address.thread)
        ]
        messages = list({message["ts"]: message for message in messages}.values())
        authors = await self._people.spell_out([_author(message) for message in reversed(messages)])
        texts = await self._people.spell_out(
            [without_address(all_text(message), self._bot) for message in reversed(messages)]
        )
        return [
            Quote(
                author.removeprefix("@"),
                text,
                message["ts"],
                "" if message.get("bot_id") else message.get("user", ""),
            )
            for message, author, text in zip(messages, authors[::-1], texts[::-1], strict=True)
        ]

    async def _messages(self, address: Address, **bounds: Any) -> AsyncIterator[Json]:
        cursor = None
        for _ in range(_MOST_PAGES):
            query = {"channel": address.chat, "cursor": cursor, "limit": 200, **bounds}
            with translated():
                if address.thread:
                    page = await self._client.conversations_replies(ts=address.thread, **query)
                else:
                    page = await self._client.conversations_history(**query)
            for message in page["messages"]:
                yield message
            if not (cursor := (page.get("response_metadata") or {}).get("next_cursor")):
                return


def _author(message: Json) -> str:
    app = message.get("username") or (message.get("bot_profile") or {}).get("name")
    return str(app or (f"<@{message['user']}>" if message.get("user") else "an app"))


def _check_file_host(response: aiohttp.ClientResponse) -> None:
    if response.status != 200:
        kind = Unavailable if response.status >= 500 or response.status == 429 else ContentRefused
        raise kind(f"HTTP {response.status} from the file host")
