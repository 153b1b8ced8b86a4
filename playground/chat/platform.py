"""A chat platform, as the people on it see it."""

from abc import abstractmethod
from collections.abc import Callable
from typing import ClassVar

from playground.chat.courier import Courier
from playground.chat.gate import Gate
from playground.chat.messages import Parcel, Person
from playground.chat.place import Place
from playground.chat.wire import Json

ROLES = ("requester", "colleague", "admin", "stranger", "guest")


class Platform(Gate):
    name: ClassVar[str]
    command_prefix: ClassVar[str]

    def __init__(self) -> None:
        super().__init__()
        self.origin = ""
        """Where the server listens, once it does."""
        self.places: list[Place] = []
        self.watchers: list[Callable[[Place], None]] = []
        """Each is called with every place that changes."""
        self.people: dict[str, Person] = {}
        """By id."""
        self._roles: dict[str, Person] = {}
        self._courier = Courier()
        for role in ROLES:
            self.person(role)

    def person(self, role: str) -> Person:
        """A role that is not one of `ROLES` makes another ordinary person."""
        if role not in self._roles:
            person = Person(role, self._person_id(len(self._roles) + 1), role.capitalize())
            self._roles[role] = self.people[person.id] = person
        return self._roles[role]

    @abstractmethod
    def private(self, role: str = "requester") -> Place:
        """That person's own chat with the bot."""

    @abstractmethod
    def shared(self, role: str = "requester") -> Place:
        """A thread or reply chain in a new channel or group."""

    @abstractmethod
    def send_raw(self, payload: Json) -> Parcel:
        """Deliver a Slack event or a Telegram update as it is, adding only the wrapping and the id."""

    @property
    @abstractmethod
    def listeners(self) -> int:
        """How many sockets or long polls are open."""

    @abstractmethod
    def drop_listeners(self) -> None: ...

    @abstractmethod
    def stall(self) -> None:
        """The sockets or long polls that are open now stay open, and never carry anything again."""

    def go_down(self) -> None:
        """A whole outage, until `faults.clear()`. What people say meanwhile is kept for the bot."""
        self.faults.outage = True
        self.drop_listeners()

    async def close(self) -> None:
        self.faults.clear()
        self.drop_listeners()
        await self._courier.close()

    @abstractmethod
    def _person_id(self, number: int) -> str: ...
