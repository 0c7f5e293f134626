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

from zoo.errors import ZooError

if TYPE_CHECKING:
    from torch import Tensor

FORMAT_VERSION = 1
CONFIG, WEIGHTS, CARD = "config.json", "model.safetensors", "README.md"
SCRATCH, PENDING = ".saving", ".saved"


def current(directory: Path, name: str) -> Path:
    pending = directory / PENDING / name
    return pending if pending.exists() else directory / name


def holds_model(directory: Path) -> bool:
    return current(directory, WEIGHTS).exists() and current(directory, CONFIG).exists()


def read_config(directory: Path) -> dict[str, Any]:
    path = current(directory, CONFIG)
    if not path.is_file():
        raise ZooError(f"{directory} is not a model folder: it has no {CONFIG}.")
    try:
        config = json.loads(path.read_bytes())
    except ValueError as error:
        raise ZooError(f"{path} is not valid JSON: {error}") from None
    return check_config(config, path)


def check_config(config: Any, source: Path) -> dict[str, Any]:
    fields = {"format_version": int, "kind": str, "card": dict, "hyperparameters": dict}
    version = config.get("format_version") if isinstance(config, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise ZooError(
            f"{source} has format version {version}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade connectionist-zoo."
        )
    if version is None or not all(isinstance(config.get(k), kind) for k, kind in fields.items()):
        raise ZooError(f"{source} does not describe a connectionist-zoo model.")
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


def write(
    directory: Path, config: dict[str, Any], weights: Mapping[str, Tensor], card: str
) -> None:
    from safetensors.torch import save

    check_writable(directory)
    if not all(tensor.isfinite().all() for tensor in weights.values()):
        raise ZooError("Training diverged, so the model was not saved. Lower the learning rate.")
    contents = {
        CONFIG: (json.dumps(config, ensure_ascii=False, separators=(",", ":")) + "\n").encode(),
        WEIGHTS: save({name: tensor.cpu().contiguous() for name, tensor in weights.items()}),
        CARD: card.encode(),
    }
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
