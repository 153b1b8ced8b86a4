"""The settings that every platform has, and the kinds of value that settings take."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, SecretStr
from yarl import URL


def _items(text: str) -> tuple[str, ...]:
    return tuple(text.replace(",", " ").replace("，", " ").split())


def _pairs(text: str) -> dict[str, str]:
    pairs = [_items(pair.replace("=", " ")) for pair in text.replace("，", ",").split(",") if pair.strip()]
    if any(len(pair) != 2 for pair in pairs):
        raise ValueError("write it as id=value, with commas between the pairs")
    return {pair[0]: pair[1] for pair in pairs}


def _web_address(text: str) -> str:
    url = URL(text)
    if url.scheme not in ("http", "https") or not url.host:
        raise ValueError("write a whole address, starting with https://")
    return text.rstrip("/")


def _token(secret: SecretStr) -> SecretStr:
    if not all("!" <= character <= "~" for character in secret.get_secret_value()):
        raise ValueError("it holds a space or another stray character; copy it again")
    return secret


Items = Annotated[tuple[str, ...], BeforeValidator(_items)]
Pairs = Annotated[dict[str, str], BeforeValidator(_pairs)]
WebAddress = Annotated[str, AfterValidator(_web_address)]
Token = Annotated[SecretStr, AfterValidator(_token)]


class SettingsModel(BaseModel):
    """A field's name in upper case, after any prefix, is the setting's name. Its description is the cure."""

    model_config = ConfigDict(frozen=True, hide_input_in_errors=True, allow_inf_nan=False)


class PlatformSettings(SettingsModel):
    bot_token: Token
    allowed_users: Items = ()
    allowed_chats: Items = ()
    admins: Items = ()
    chat_agents: Pairs = {}
    identities: Pairs = {}
    rate_factor: float = Field(1, ge=1)

    @property
    def uses_webhook(self) -> bool:
        raise NotImplementedError
