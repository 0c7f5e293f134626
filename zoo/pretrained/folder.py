"""The model folder: config.json, model.safetensors and README.md.

Three files cannot be replaced in one step. A save therefore writes them to a scratch folder, and
commits by renaming that to PENDING. Readers prefer a file in PENDING, so a save that stops at any
point leaves either the old model or the new one, whole.
"""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from zoo.io.errors import ZooError

if TYPE_CHECKING:
    from torch import Tensor

FORMAT_VERSION = 1
CONFIG, WEIGHTS, CARD = "config.json", "model.safetensors", "README.md"
SCRATCH, PENDING = ".saving", ".saved"
MAX_CONFIG_BYTES = 2**25
_CARD_TYPES = {"metrics": dict, "examples": list, "classes": list, "name": str, "command": str}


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
    card = config["card"]
    if not all(isinstance(card.get(key, kind()), kind) for key, kind in _CARD_TYPES.items()) or any(
        not isinstance(value, int | float) for value in card.get("metrics", {}).values()
    ):
        raise ZooError(f"{source} has a damaged card.")
    if not isinstance(config.get("history", {}), dict):
        raise ZooError(f"{source} has a damaged history.")
    return config


def check_writable(directory: Path) -> None:
    """Refuses a folder where a save would replace files that are not a model of ours."""
    if directory.exists() and not directory.is_dir():
        raise ZooError(f"{directory} is a file, not a folder.")
    if clashes := [name for name in (CONFIG, WEIGHTS, CARD) if (directory / name).exists()]:
        try:
            read_config(directory)
        except ZooError:
            raise ZooError(
                f"{directory / clashes[0]} is not part of a model that this release reads, and "
                "saving would replace it. Choose another folder."
            ) from None


def serialise(config: dict[str, Any], weights: Mapping[str, Tensor], card: str) -> dict[str, bytes]:
    """The content of each file."""
    from safetensors.torch import save

    if not all(tensor.isfinite().all() for tensor in weights.values()):
        raise ZooError("Training diverged, so the model was not saved. Lower the learning rate.")
    return {
        CONFIG: (json.dumps(config, ensure_ascii=False, separators=(",", ":")) + "\n").encode(),
        WEIGHTS: save({name: tensor.cpu().contiguous() for name, tensor in weights.items()}),
        CARD: card.encode(),
    }


def write(directory: Path, contents: Mapping[str, bytes]) -> None:
    check_writable(directory)
    scratch = directory / SCRATCH
    scratch.mkdir(parents=True, exist_ok=True)
    try:
        for name, content in contents.items():
            with (scratch / name).open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        _settle(directory)
        scratch.rename(directory / PENDING)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    _settle(directory)


def _settle(directory: Path) -> None:
    pending = directory / PENDING
    if pending.is_dir():
        for file in sorted(pending.iterdir()):
            file.replace(directory / file.name)
        pending.rmdir()
