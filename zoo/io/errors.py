"""The exception for a user's mistake, and help in wording it."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib import import_module
from typing import Any


class ZooError(ValueError):
    """A mistake in what the user gave. The CLI prints the message without a traceback."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """Returns a sentence that names the nearest known name, or nothing if none is near."""
    nearest = get_close_matches(name, list(known), n=1, cutoff=0.5)
    return f" Did you mean {nearest[0]!r}?" if nearest else ""


def at_most(limit: int, count: int, what: str) -> None:
    if count > limit:
        raise ZooError(f"There are {count:,} {what}, and the limit is {limit:,}.")


def needed(module: str, extra: str) -> Any:
    """Imports a library that only an extra installs."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ZooError(
            f"This needs {error.name}. Install connectionist-zoo with its extra: "
            f"pip install '.[{extra}]' in a checkout."
        ) from None
