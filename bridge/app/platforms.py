"""Finds the installed adapters."""

from functools import cache
from importlib.metadata import entry_points

from bridge.chat.adapter import Adapter


@cache
def adapter_classes() -> dict[str, type[Adapter]]:
    return {entry.name: entry.load() for entry in sorted(entry_points(group="im_bridge.adapters"))}


def prefix(adapter_class: type[Adapter]) -> str:
    return f"{adapter_class.traits.name.upper()}_"
