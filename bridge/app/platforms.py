"""Finds the installed adapters. One that is not used is not loaded, and nor is its SDK."""

from collections.abc import Mapping
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from bridge.app.environment import is_set
from bridge.chat.adapter import Adapter


@cache
def _entries() -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in sorted(entry_points(group="im_bridge.adapters"), key=str)}


def platform_names() -> list[str]:
    return list(_entries())


def adapter_class(platform: str) -> type[Adapter]:
    loaded: type[Adapter] = _entries()[platform].load()
    return loaded


def switches() -> dict[str, str]:
    """The settings that turn platforms on, each with its platform's name."""
    return {f"{platform.upper()}_BOT_TOKEN": platform for platform in _entries()}


def platforms_on(values: Mapping[str, str]) -> list[type[Adapter]]:
    return [adapter_class(platform) for switch, platform in switches().items() if is_set(values, switch)]


def prefix(cls: type[Adapter]) -> str:
    return f"{cls.traits.name.upper()}_"
