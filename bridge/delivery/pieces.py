"""Parts made into pieces that each fit one message. A full piece is not rendered again."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from hashlib import blake2b

from bridge.chat.adapter import Payload
from bridge.chat.draft import presentable
from bridge.chat.parts import Content, File, Markdown, Panel, Part, Span
from bridge.chat.splitter import cut

Render = Callable[[Markdown | Panel], Payload | None]


@dataclass(frozen=True)
class Form:
    """One way to show a piece."""

    body: Payload | File

    @cached_property
    def digest(self) -> str:
        text = repr(self.body) if isinstance(self.body, File) else json.dumps(self.body, sort_keys=True)
        return blake2b(text.encode(), digest_size=8).hexdigest()


@dataclass(frozen=True, slots=True)
class Piece:
    content: Content
    form: Form


@dataclass(slots=True)
class _Rendered:
    content: Content
    pieces: list[Piece] = field(default_factory=list)
    full: int = 0
    """How many of the pieces were cut off, and so cannot change as the text grows."""
    rest: str = ""


class Renderer:
    def __init__(self, render: Render, text_length: int) -> None:
        self._render, self._text_length = render, text_length
        self._known: dict[str, _Rendered] = {}

    def pieces(self, part: Part) -> list[Piece]:
        content, known = part.content, self._known.get(part.key)
        if content is None:
            return []
        if not known or known.content != content:
            if isinstance(content, Markdown):
                known = self._split(content, known)
            else:
                known = _Rendered(content, [Piece(content, self.form(content))])
            self._known[part.key] = known
        return known.pieces

    def form(self, content: Panel | File) -> Form:
        return Form(content if isinstance(content, File) else self._render(content) or {})

    def plain(self, piece: Piece) -> Form:
        """What to try if the platform refuses a piece as it is."""
        match piece.content:
            case Markdown(source=source):
                return self.form(Panel((Span(source),)))
            case Panel() as panel:
                return self.form(replace(panel, spans=(Span(panel.text),)))
            case File(instead=panel):
                return self.form(panel)

    def _split(self, text: Markdown, known: _Rendered | None) -> _Rendered:
        pieces, rest, new = [], "", text.source
        if known and isinstance(old := known.content, Markdown) and new.startswith(old.source):
            pieces, rest, new = known.pieces[: known.full], known.rest, new[len(old.source) :]
        # Fed a message's worth at a time, a cut never copies all that follows it.
        for start in range(0, len(new), self._text_length):
            rest += new[start : start + self._text_length].replace("\r", "")
            while len(rest) > self._text_length:
                head, rest = self._cut(rest)
                pieces += head
        last = self._last(rest, whole=text.whole)
        while last is None:
            head, after = self._cut(rest)
            if after:
                pieces, rest = pieces + head, after
            else:
                last = self._last(rest, whole=text.whole) or []
        return _Rendered(text, pieces + last, len(pieces), rest)

    def _cut(self, source: str) -> tuple[list[Piece], str]:
        shown = cache(lambda head: self._shown(Markdown(head)))
        head, rest = cut(source, self._text_length, lambda head: shown(head) is not None)
        return shown(head) or [], rest

    def _last(self, rest: str, *, whole: bool) -> list[Piece] | None:
        if not whole and (draft := self._shown(Markdown(presentable(rest), whole=False))) is not None:
            return draft
        return self._shown(Markdown(rest, whole))

    def _shown(self, text: Markdown) -> list[Piece] | None:
        """One piece, or no piece if there is nothing to show. None if it does not fit."""
        payload = self._render(text)
        if payload is None:
            return None
        return [Piece(text, Form(payload))] if payload else []
