"""Slack's Web API, with its failures put into the kinds that the core knows."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from adapters.slack.settings import SlackSettings
from bridge.chat import errors
from bridge.chat.network import Network

BOT_TOKEN_CURE = (
    "SLACK_BOT_TOKEN was refused: copy the Bot User OAuth Token from the app's OAuth & Permissions page."
)
APP_TOKEN_CURE = (
    "SLACK_APP_TOKEN was refused: make an app-level token with connections:write under Basic Information."
)

_CREDENTIALS = {
    "invalid_auth",
    "not_authed",
    "token_revoked",
    "token_expired",
    "account_inactive",
    "not_allowed_token_type",
}
_RATE_LIMITED = {"ratelimited", "rate_limited", "message_limit_exceeded"}
_FAULTED = {"internal_error", "fatal_error"}
_UNAVAILABLE = {"service_unavailable", "request_timeout", "team_added_to_org", "org_login_required", ""}
_MESSAGE_GONE = {
    "message_not_found",
    "cant_update_message",
    "edit_window_closed",
    "cant_delete_message",
    "thread_not_found",
}
_CHAT_GONE = {
    "channel_not_found",
    "not_in_channel",
    "is_archived",
    "is_inactive",
    "cannot_reply_to_message",
    "messages_tab_disabled",
    "ekm_access_denied",
}

# Bolt warns about its own set-up, and quotes whole payloads when it does.
LOGGER = logging.getLogger("slack")
LOGGER.setLevel(logging.ERROR)


def web_client(settings: SlackSettings, network: Network) -> AsyncWebClient:
    client = AsyncWebClient(
        token=settings.bot_token.get_secret_value(),
        base_url=settings.api_url,
        session=network.session(network.proxy_for(settings.api_url)),
        ssl=network.tls,
        logger=LOGGER,
        # By default the SDK silently resends a post whose connection dropped.
        retry_handlers=[],
    )
    # The SDK reads HTTPS_PROXY but not NO_PROXY; the session has already chosen.
    client.proxy = None
    return client


@contextmanager
def translated(token_cure: str = BOT_TOKEN_CURE) -> Iterator[None]:
    try:
        yield
    except SlackApiError as error:
        raise _kind(error, token_cure) from None
    except (aiohttp.ClientError, OSError) as error:
        raise errors.Unavailable(type(error).__name__) from None


def _kind(error: SlackApiError, token_cure: str) -> errors.PlatformError:
    response = error.response
    # A body that is not JSON leaves aiohttp's own response here.
    data, status = getattr(response, "data", None), getattr(response, "status_code", 0)
    name = str(data.get("error", "")) if isinstance(data, dict) else ""
    if status == 429 or name in _RATE_LIMITED:
        headers = {key.lower(): value for key, value in response.headers.items()}
        return errors.RateLimited(float(headers.get("retry-after", 10)))
    if name in _CREDENTIALS:
        return errors.TokenRefused(token_cure)
    if name in _FAULTED or status == 500:
        return errors.Faulted(name or "HTTP 500")
    if name in _UNAVAILABLE or status > 500:
        return errors.Unavailable(name or f"HTTP {status}")
    if name in _MESSAGE_GONE:
        return errors.MessageGone(name)
    if name in _CHAT_GONE or name.startswith("restricted_action"):
        return errors.ChatGone(name)
    return errors.ContentRefused(name)
