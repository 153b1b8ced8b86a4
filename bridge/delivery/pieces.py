"""Parts made into pieces that each fit one message. Nothing is rendered twice."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import blake2b

from bridge.chat.adapter import Payload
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
        pieces, rest = [], text.source
        if known and isinstance(old := known.content, Markdown) and rest.startswith(old.source):
            if rest == old.source:
                return replace(known, content=text)
            pieces, rest = known.pieces[: known.full], known.rest + rest[len(old.source) :]
        payloads: dict[str, Payload | None] = {}

        def fits(source: str) -> bool:
            payloads[source] = self._render(Markdown(source))
            return payloads[source] is not None

        while True:
            full = len(pieces)
            head, after = cut(rest, self._text_length, fits)
            if payload := payloads[head] if head in payloads else self._render(Markdown(head)):
                pieces.append(Piece(Markdown(head), Form(payload)))
            if not after:
                return _Rendered(text, pieces, full, rest)
            rest = after
