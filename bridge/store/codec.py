"""Stored values are `<format>:<JSON>`, so that data from a newer version is refused rather than misread."""

from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter

FORMAT = 1

T = TypeVar("T")


class NewerFormat(Exception):
    def __init__(self, found: int) -> None:
        super().__init__(f"stored data has format {found}, and this version reads format {FORMAT}")


class Codec(Generic[T]):
    def __init__(self, shape: Any) -> None:
        self._adapter: TypeAdapter[T] = TypeAdapter(shape)

    def encode(self, value: T) -> str:
        return f"{FORMAT}:{self._adapter.dump_json(value).decode()}"

    def decode(self, text: str) -> T:
        """Raises ValueError if it is damaged."""
        version, _, body = text.partition(":")
        if int(version) > FORMAT:
            raise NewerFormat(int(version))
        return self._adapter.validate_json(body)
