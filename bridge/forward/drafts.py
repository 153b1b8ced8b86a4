"""Makes both delta schemes into one kind of fragment, which only ever appends."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

from bridge.forward.events import BlockDelta, BlockStart, DeltaFrame, Incremental, StartFrame


@dataclass(frozen=True, slots=True)
class Fragment:
    message: str
    index: int
    text: str
    thinking: bool = False


class Drafts:
    def __init__(self) -> None:
        self._scheme: Literal["events", "frames"] | None = None
        self._announced: dict[str, str] = {}
        self._heard: Counter[tuple[str, int]] = Counter()
        self._passed_on: Counter[tuple[str, int]] = Counter()

    def reconnected(self) -> None:
        self._announced.clear()
        self._heard.clear()

    def read(self, frame: Incremental | StartFrame | DeltaFrame) -> Fragment | None:
        match frame:
            case DeltaFrame():
                return self._from_frame(frame)
            case StartFrame(event=event):
                self._announced[event.id] = event.type
            case BlockDelta(delta=piece) | BlockStart(content_block=piece) if piece.text or piece.thinking:
                if piece.type.startswith(("text", "thinking")) and self._speaks("events"):
                    text = piece.text or piece.thinking
                    return Fragment(frame.message_id, frame.index, text, piece.type.startswith("thinking"))
        return None

    def _from_frame(self, frame: DeltaFrame) -> Fragment | None:
        # Without its start, this is the middle of a message whose beginning we missed.
        kind = self._announced.get(frame.event_id)
        if kind not in ("agent.message", "agent.thinking") or not self._speaks("frames"):
            return None
        # A new connection sends the message's deltas again from the beginning.
        block, content = (frame.event_id, frame.delta.index), frame.delta.content
        text = content.text or content.thinking
        self._heard[block] += len(text)
        fresh = self._heard[block] - self._passed_on[block]
        if fresh <= 0:
            return None
        self._passed_on[block] += fresh
        return Fragment(*block, text[-fresh:], kind == "agent.thinking" or content.type == "thinking")

    def _speaks(self, scheme: Literal["events", "frames"]) -> bool:
        """A service may send both schemes. The first to speak is the one we listen to."""
        self._scheme = self._scheme or scheme
        return self._scheme == scheme
