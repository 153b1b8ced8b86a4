"""What can go wrong with a platform. Messages name a cause, and never hold a secret or chat text."""


class PlatformError(Exception):
    pass


class Unavailable(PlatformError):
    """No usable answer came. The call may or may not have taken effect, and may work later."""


class Faulted(Unavailable):
    """The platform failed on this very call, which may be the call's fault and not an outage."""


class TokenRefused(Unavailable):
    """The message names the setting and the cure."""


class RateLimited(PlatformError):
    def __init__(self, seconds: float) -> None:
        super().__init__(f"rate limited for {seconds:g} s")
        self.seconds = seconds


class ContentRefused(PlatformError):
    """This content will never be accepted or handed over."""


class TooLarge(ContentRefused):
    pass


class MessageGone(PlatformError):
    """The message was deleted, or can no longer be changed."""


class ChatGone(PlatformError):
    """The bot can no longer write here: blocked, removed, archived or deleted."""


class ChatMoved(PlatformError):
    def __init__(self, new_chat: str) -> None:
        super().__init__(f"the chat is now {new_chat}")
        self.new_chat = new_chat
