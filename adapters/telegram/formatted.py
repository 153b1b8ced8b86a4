"""Text with entities, built from left to right. With no parse mode, markup can never be refused."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from adapters.telegram.api import Json

# Telegram makes these into a ping and a tappable command by itself, except inside code.
_LIVE = re.compile(
    r"(?<![A-Za-z0-9_])@[A-Za-z0-9_]+|(?<![\w/<>])/[A-Za-z0-9_]+(?:@[A-Za-z0-9_]+)?(?![A-Za-z0-9_/<>])"
)
_UNDETECTED = ("code", "pre", "text_link", "text_mention", "bot_command")


@dataclass(frozen=True, slots=True)
class _Entity:
    kind: str
    start: int
    end: int
    details: Json


class Formatted:
    def __init__(self) -> None:
        self._chunks: list[str] = []
        self._length = 0
        self._entities: list[_Entity] = []

    @property
    def last_character(self) -> str:
        return self._chunks[-1][-1] if self._chunks else ""

    def add(self, text: str) -> None:
        # Telegram would turn a tab into one space, also in code.
        if text := text.replace("\r", "").replace("\t", "    "):
            self._chunks.append(text)
            self._length += len(text)

    def new_line(self) -> None:
        if self.last_character not in ("", "\n"):
            self.add("\n")

    @contextmanager
    def entity(self, kind: str, **details: object) -> Iterator[None]:
        start = self._length
        yield
        self._entities.append(_Entity(kind, start, self._length, {k: v for k, v in details.items() if v}))

    def finish(self) -> tuple[str, list[Json]]:
        text = "".join(self._chunks).rstrip()
        entities = [*self._entities, *self._defused(text)]
        offsets = _utf16_offsets(text)
        finished = []
        for entity in sorted(entities, key=lambda entity: (entity.start, -entity.end)):
            start, end = entity.start, min(entity.end, len(text))
            if text[start:end].strip() and entity.kind != "bot_command":
                bounds = {"offset": offsets(start), "length": offsets(end) - offsets(start)}
                finished.append({"type": entity.kind} | bounds | entity.details)
        return text, finished

    def _defused(self, text: str) -> Iterator[_Entity]:
        safe = [entity for entity in self._entities if entity.kind in _UNDETECTED]
        for match in _LIVE.finditer(text):
            if not any(entity.start < match.end() and match.start() < entity.end for entity in safe):
                yield _Entity("code", match.start(), match.end(), {})


def _utf16_offsets(text: str) -> Callable[[int], int]:
    astral = [match.start() for match in re.finditer("[\U00010000-\U0010ffff]", text)]
    return lambda position: position + bisect_left(astral, position)
