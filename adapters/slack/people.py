"""Names and standing, from `users.info`."""

import asyncio
from dataclasses import replace

from cachetools import TTLCache
from slack_sdk.web.async_client import AsyncWebClient

from adapters.slack.api import translated
from adapters.slack.inbound import Installation
from adapters.slack.text import USER_TOKEN, resolve
from bridge.chat.address import Person, Standing
from bridge.chat.errors import ContentRefused, PlatformError

# Also how long someone who was made a guest may still pass as a member.
_REMEMBERED_SECONDS = 300
_MOST_NAMES = 20
_GUEST_FLAGS = ("is_restricted", "is_ultra_restricted", "is_stranger", "deleted")


class People:
    def __init__(self, client: AsyncWebClient, bot: Installation) -> None:
        self._client, self._bot = client, bot
        self._known: TTLCache[str, Person] = TTLCache(5000, _REMEMBERED_SECONDS)

    async def describe(self, sender: Person) -> Person:
        person = await self._look_up(sender.id)
        return replace(person, standing=Standing.OUTSIDER) if sender.standing == Standing.OUTSIDER else person

    async def spell_out(self, texts: list[str]) -> list[str]:
        """Tokens as words, and mentions as names where those can be had."""
        ids = list(dict.fromkeys(user for text in texts for user in USER_TOKEN.findall(text)))[:_MOST_NAMES]
        names = dict(zip(ids, await asyncio.gather(*map(self._name, ids)), strict=True))
        return [resolve(text, lambda user: names.get(user, user)) for text in texts]

    async def _name(self, user_id: str) -> str:
        try:
            return (await self._look_up(user_id)).name
        except PlatformError:
            return user_id

    async def _look_up(self, user_id: str) -> Person:
        if person := self._known.get(user_id):
            return person
        try:
            with translated():
                user = (await self._client.users_info(user=user_id, include_locale=True))["user"]
        except ContentRefused:
            return Person(user_id, user_id, standing=Standing.OUTSIDER)
        profile = user.get("profile") or {}
        guest = any(map(user.get, _GUEST_FLAGS))
        enterprise_id = (user.get("enterprise_user") or {}).get("enterprise_id")
        home = self._bot.is_home(user.get("team_id"), enterprise_id)
        person = self._known[user_id] = Person(
            user_id,
            profile.get("display_name") or profile.get("real_name") or user.get("name") or user_id,
            user.get("locale") or "",
            Standing.MEMBER if home and not guest else Standing.OUTSIDER,
        )
        return person
