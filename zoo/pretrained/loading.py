"""Opens model folders and Lightning checkpoints, strictly."""

from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load

from zoo.io.errors import ZooError
from zoo.model import Model
from zoo.pretrained import folder, guards
from zoo.registry import find_class
from zoo.runtime.seeding import SeededWeights


def load_path(path: Path) -> Model:
    if not path.is_dir():
        checkpoint = read_checkpoint(path)
        return build(checkpoint["zoo"], checkpoint["state_dict"], path)
    config, file = folder.read_config(path), folder.current(path, folder.WEIGHTS)
    if not file.is_file():
        raise ZooError(f"{path} has no {folder.WEIGHTS}.")
    try:
        weights = load(folder.read_weights(file, config))
    except SafetensorError as error:
        raise ZooError(f"{file} is damaged or cut short: {error}") from None
    model = build(config, weights, file)
    model.saved_in = path.resolve()
    return model


def read_checkpoint(path: Path) -> dict[str, Any]:
    size = path.stat().st_size
    with path.open("rb") as file:
        try:
            guards.check_archive(file, size)
            with guards.Allowance(size):
                checkpoint = torch.load(file, map_location="cpu", weights_only=True)
        except Exception:  # a damaged pickle can fail in any way
            raise ZooError(f"{path} is not a checkpoint of plain weights, or is damaged.") from None
    is_whole = isinstance(checkpoint, dict) and isinstance(checkpoint.get("state_dict"), dict)
    config = checkpoint.get("zoo") if is_whole else None
    guards.check_plain(checkpoint, size, path, leaves=object)
    guards.check_plain(config, size, path)
    folder.check_config(config, path)
    return checkpoint


def build(config: dict[str, Any], weights: dict[str, torch.Tensor], source: Path) -> Model:
    """Makes the model that a config describes. `source` is the file of its weights."""
    kind, settings = find_class(config["kind"], Model), config["hyperparameters"]
    # Only a model that has yet to be built may name other models and folders.
    if not settings.get("vocabulary") or settings.get("start") or settings.get("word_level"):
        raise ZooError(f"{source} has settings that make no model: they are from before training.")
    try:
        # New layers draw weights, which must not use up the host's random numbers.
        with guards.Allowance(source.stat().st_size), SeededWeights(0):
            model: Model = kind(**settings)
    except Exception as error:  # the settings may be anyone's
        cause = error if isinstance(error, ZooError | MemoryError) else repr(error)
        raise ZooError(f"{source} has settings that make no model: {str(cause)[:300]}") from None
    try:
        model.load_state_dict(weights, strict=True)
    except (RuntimeError, AttributeError, TypeError) as error:
        detail = str(error).splitlines()[:2][-1].strip()
        raise ZooError(f"The weights in {source} do not match its settings. {detail}") from None
    model.card, model.history = config["card"], config.get("history", {})
    model.is_trained = True
    return model.eval()
