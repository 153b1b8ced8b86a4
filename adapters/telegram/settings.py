"""The TELEGRAM_ settings."""

import re
from typing import Self

from pydantic import field_validator, model_validator
from yarl import URL

from bridge.chat.settings import Items, PlatformSettings, Token, WebAddress


class TelegramSettings(PlatformSettings):
    webhook_url: WebAddress | None = None
    webhook_secret: Token | None = None
    api_url: WebAddress = "https://api.telegram.org"
    proxy: Token | None = None

    @property
    def uses_webhook(self) -> bool:
        return self.webhook_url is not None

    @field_validator("bot_token")
    @classmethod
    def _is_a_bot_token(cls, token: Token) -> Token:
        if not re.fullmatch(r"\d+:[\w-]+", token.get_secret_value()):
            raise ValueError("copy the whole token from BotFather, with the digits before the colon")
        return token

    @field_validator("allowed_users", "allowed_chats", "admins")
    @classmethod
    def _are_ids(cls, ids: Items) -> Items:
        if not all(re.fullmatch(r"-?[0-9]+|\*", name) for name in ids):
            raise ValueError("use numeric ids, not usernames; the bot tells anyone it refuses their id")
        return ids

    @field_validator("webhook_secret")
    @classmethod
    def _is_a_header_value(cls, secret: Token) -> Token:
        if not re.fullmatch(r"[\w-]{1,256}", secret.get_secret_value()):
            raise ValueError("use up to 256 letters, digits, _ and -")
        return secret

    @field_validator("proxy")
    @classmethod
    def _is_a_proxy(cls, proxy: Token) -> Token:
        url = URL(proxy.get_secret_value())
        if url.scheme not in ("http", "https", "socks5", "socks5h") or not url.host or not url.port:
            raise ValueError("write it like http://host:3128 or socks5://host:1080")
        return proxy

    @model_validator(mode="after")
    def _webhook_is_guarded(self) -> Self:
        if self.webhook_url and not self.webhook_secret:
            raise ValueError(
                "TELEGRAM_WEBHOOK_SECRET is not set: a webhook needs a long random string as its secret"
            )
        return self
