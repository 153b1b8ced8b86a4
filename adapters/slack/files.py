"""Files to and from Slack's file host."""

from contextlib import suppress

import aiohttp
from slack_sdk.web.async_client import AsyncWebClient
from yarl import URL

from adapters.slack.api import translated
from adapters.slack.inbound import read_file
from adapters.slack.settings import SlackSettings
from bridge.chat.adapter import Target
from bridge.chat.errors import ContentRefused, PlatformError, Unavailable
from bridge.chat.inbound import Attachment
from bridge.chat.network import Network, read_at_most

FILE_BYTES = 50 * 2**20

_FILE_HOST = URL("https://files.slack.com")
_FILE_TIMEOUT = aiohttp.ClientTimeout(total=None, sock_connect=15, sock_read=60)
_MOST_REDIRECTS = 5


class Files:
    def __init__(self, client: AsyncWebClient, settings: SlackSettings, network: Network) -> None:
        self._client, self._settings, self._network = client, settings, network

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

    async def in_full(self, attachment: Attachment) -> Attachment:
        """In a channel shared with another organisation, an event may hold a file's id and nothing else."""
        if attachment.size is None and "://" not in attachment.ref:
            with suppress(PlatformError), translated():
                return read_file((await self._client.files_info(file=attachment.ref))["file"])
        return attachment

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
            if response.content_type == "text/html" and not _is_html(attachment):
                raise ContentRefused(
                    "a sign-in page came instead of the file; is the files:read scope missing?"
                )
            return await read_at_most(response.content.iter_any(), FILE_BYTES)

    def _may_see_token(self, url: URL) -> bool:
        return url.absolute and url.origin() in (_FILE_HOST, URL(self._settings.api_url).origin())


def _is_html(attachment: Attachment) -> bool:
    return "html" in attachment.media_type or attachment.name.lower().endswith((".html", ".htm"))


def _check_file_host(response: aiohttp.ClientResponse) -> None:
    if response.status != 200:
        kind = Unavailable if response.status >= 500 or response.status == 429 else ContentRefused
        raise kind(f"HTTP {response.status} from the file host")
