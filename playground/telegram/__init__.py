"""A stand-in for Telegram's Bot API. It is not Telegram's own."""

from playground.telegram.place import TelegramPlace
from playground.telegram.service import Telegram

__all__ = ["Telegram", "TelegramPlace"]
