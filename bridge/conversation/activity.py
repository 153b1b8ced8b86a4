"""One of the things that an owner does side by side."""

from abc import ABC, abstractmethod

from bridge.conversation.state import Conversation


class Activity(ABC):
    def __init__(self, conversation: Conversation) -> None:
        self.conversation, self.services = conversation, conversation.services

    @abstractmethod
    def due_at(self) -> float | None:
        """When there is work: 0 for now, None for not until something else happens."""

    @abstractmethod
    async def step(self) -> None:
        """Do one piece of the work. After a failure it is called again."""

    @abstractmethod
    async def give_up(self, error: Exception) -> None:
        """Drop the piece that `step` keeps failing on."""
