"""Where settings come from: the environment, then `.env`, and for any of them a file named by `<NAME>_FILE`."""

import os
from collections.abc import Collection
from pathlib import Path

from dotenv import dotenv_values

from bridge.app.errors import CannotStart

ENV_FILE = Path(".env")


def read_environment(names: Collection[str]) -> dict[str, str]:
    """A blank value counts as unset. `names` are the settings that may come from a file."""
    try:
        saved = dotenv_values(ENV_FILE, encoding="utf-8-sig", interpolate=False)
    except (OSError, UnicodeError) as error:
        raise CannotStart(
            f"{ENV_FILE} cannot be read ({type(error).__name__}): save it as UTF-8 text."
        ) from None
    values: dict[str, str] = {}
    for source in (saved, os.environ):
        given = {name: value.strip() for name, value in source.items() if value and value.strip()}
        values |= given | {name: _read(name, given) for name in names if f"{name}_FILE" in given}
    return {name: value for name, value in values.items() if value}


def _read(name: str, given: dict[str, str]) -> str:
    if name in given:
        raise CannotStart(f"{name} and {name}_FILE are both set: keep one of them.")
    try:
        return Path(given[f"{name}_FILE"]).read_text(encoding="utf-8-sig").strip()
    except (OSError, UnicodeError) as error:
        raise CannotStart(
            f"{name}_FILE cannot be read ({type(error).__name__}): name a UTF-8 text file."
        ) from None
