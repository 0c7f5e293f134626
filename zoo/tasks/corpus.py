"""What a model asks of its data. Only plain values cross this line."""

import os
from collections.abc import Callable, Mapping
from hashlib import sha256
from typing import Any, Protocol

from zoo.io.errors import ZooError
from zoo.tasks import Rows, count_rows, to_columns

SPLITS = ("train", "validation", "test")


class Corpus(Protocol):
    """Every DataModule in `datamodules` is a corpus, and documents these methods."""

    @property
    def fingerprint(self) -> str: ...
    def rows(self, *splits: str) -> Rows: ...
    def facts(self) -> dict[str, Any]: ...
    def use_facts(self, facts: Mapping[str, Any]) -> None: ...
    def describe(self) -> str: ...
    def use_encoder(self, encode: Callable[[Rows, str], Any]) -> None: ...


def global_seed() -> int:
    """Returns the seed of the last `seed_everything`, or 0."""
    return int(os.environ.get("PL_GLOBAL_SEED", 0))


def is_corpus(data: object) -> bool:
    return hasattr(data, "use_encoder")


def as_rows(data: Any) -> Rows:
    """Takes columns, a `datasets.Dataset`, a DataFrame, or one dict for each row."""
    if hasattr(data, "iloc"):
        return data.to_dict("list")
    return data if isinstance(data, Mapping) else to_columns(data)


class TrainingRows:
    """A corpus made of a user's own rows, none of which are held out."""

    def __init__(self, data: Any, facts: Mapping[str, Any] | None = None) -> None:
        self._rows, self._facts = as_rows(data), dict(facts or {})
        if not count_rows(self._rows):
            raise ZooError("There are no rows to build a vocabulary from.")
        self.fingerprint = sha256(repr(self._rows).encode()).hexdigest()[:16]

    def rows(self, *splits: str) -> Rows:
        return {name: list(cells) * ("train" in splits) for name, cells in self._rows.items()}

    def facts(self) -> dict[str, Any]:
        return self._facts

    def use_facts(self, facts: Mapping[str, Any]) -> None:
        self._facts = {**facts, **self._facts}

    def describe(self) -> str:
        return f"{count_rows(self._rows):,} rows"

    def use_encoder(self, encode: Callable[[Rows, str], Any]) -> None:
        """Does nothing, since the model encodes each batch of a user's DataLoader itself."""
