"""The model folder: config.json, model.safetensors and README.md.

Three files cannot be replaced in one step. A save therefore commits them to the folder PENDING, and
then moves them into place. Readers prefer a file in PENDING, so a save that stops at any point
leaves either the old model or the new one, whole.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from zoo.io.checksums import KEY, checksum, with_manifest
from zoo.io.errors import ZooError
from zoo.io.output_folder import PENDING, OutputFolder
from zoo.io.repos import CARD

if TYPE_CHECKING:
    from torch import Tensor

FORMAT_VERSION = 1
CONFIG, WEIGHTS = "config.json", "model.safetensors"
FILES = CONFIG, WEIGHTS, CARD
MAX_CONFIG_BYTES = 2**25
_SCORES = "metrics", "fine_tuning"
_CARD_TYPES = dict.fromkeys(_SCORES, dict) | {
    "examples": list,
    "classes": list,
    "name": str,
    "command": str,
}


def current(directory: Path, name: str) -> Path:
    pending = directory / PENDING / name
    return pending if pending.exists() else directory / name


def holds_model(directory: Path) -> bool:
    return current(directory, WEIGHTS).exists() and current(directory, CONFIG).exists()


def read_config(directory: Path, shown: object = None) -> dict[str, Any]:
    """Messages call it `shown`, or else by its path."""
    path = current(directory, CONFIG)
    if not path.is_file():
        raise ZooError(f"{directory} is not a model folder: it has no {CONFIG}.")
    if path.stat().st_size > MAX_CONFIG_BYTES:
        raise ZooError(f"{shown or path} has settings of over {MAX_CONFIG_BYTES >> 20} MB.")
    try:
        config = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        place = f"The {CONFIG} of {shown}" if shown else path
        raise ZooError(f"{place} is not valid JSON, or is cut short: {error}") from None
    return check_config(config, shown or path)


def check_config(config: Any, source: object) -> dict[str, Any]:
    fields = {"format_version": int, "kind": str, "card": dict, "hyperparameters": dict}
    version = config.get("format_version") if isinstance(config, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise ZooError(
            f"{source} has format version {version}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade connectionist-zoo."
        )
    if version is None or not all(isinstance(config.get(k), kind) for k, kind in fields.items()):
        raise ZooError(f"{source} does not describe a connectionist-zoo model.")
    if _faulty_key(config["card"]):
        raise ZooError(f"{source} has a damaged card.")
    if not isinstance(config.get("history", {}), dict):
        raise ZooError(f"{source} has a damaged history.")
    return config


def given_card(facts: Mapping[str, Any]) -> dict[str, Any]:
    """Checks a user's facts before training, so that the saved model will load."""
    card = dict(facts)
    if isinstance(card.get("examples"), str):
        card["examples"] = [card["examples"]]
    if key := _faulty_key(card):
        raise ZooError(f"The card's {key} cannot be {card[key]!r}.")
    return card


def _faulty_key(card: Mapping[str, Any]) -> str | None:
    for key, kind in _CARD_TYPES.items():
        if not isinstance(fact := card.get(key, kind()), kind):
            return key
        if key in _SCORES and not all(isinstance(score, int | float) for score in fact.values()):
            return key
    return None


def serialise(config: dict[str, Any], weights: Mapping[str, Tensor], card: str) -> dict[str, bytes]:
    """Returns the content of each file."""
    from safetensors.torch import save

    if not all(tensor.isfinite().all() for tensor in weights.values()):
        raise ZooError("Training diverged, so the model was not saved. Lower the learning rate.")
    content = save({name: tensor.cpu().contiguous() for name, tensor in weights.items()})
    return with_manifest({WEIGHTS: content, CARD: card.encode()}, CONFIG, config)


def read_weights(file: Path, config: Mapping[str, Any]) -> bytes:
    content, sums = file.read_bytes(), config.get(KEY)
    if isinstance(sums, dict) and sums.get(WEIGHTS) != checksum(content):
        raise ZooError(
            f"{file} is damaged or cut short: it does not have the checksum in {CONFIG}. If you "
            f"changed the weights on purpose, remove the key {KEY!r} there."
        )
    return content


class ModelFolder(OutputFolder):
    """A folder that a model is saved in. It may hold an earlier model, if that is unchanged."""

    def check_start(self) -> None:
        self.accept_model()
        self.check(FILES)

    def accept_model(self) -> None:
        """Lets the model that is here be replaced, whichever run saved it."""
        if names := self.existing(FILES):
            try:
                self.accept_saved(CONFIG, read_config(self.path), FILES)
            except ZooError:
                raise ZooError(
                    f"{self.path / names[0]} is not part of a model that this release reads, and "
                    "saving would replace it. Choose another folder."
                ) from None

    def save_model(self, model: Any) -> None:
        self.write(self.model_files(model))
        model.saved_in = self.path.resolve()

    def model_files(self, model: Any) -> dict[str, bytes]:
        return model.folder_files(model.card.get("name") or self.path.resolve().name)
