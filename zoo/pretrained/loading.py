"""Opens model folders and Lightning checkpoints, strictly."""

import pickle
from importlib import import_module
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load

from zoo.errors import ZooError
from zoo.model import Model
from zoo.pretrained import folder

# A file names a kind, never code to import.
KINDS = {
    "mcnam-analyser": ("zoo.mcnam", "Analyser"),
    "mcnam-learner": ("zoo.mcnam", "Learner"),
    "mcnam-v1": ("zoo.mcnam", "MCNAMV1"),
    "mcnam-v2": ("zoo.mcnam", "MCNAMV2"),
    "mcnam-adaptive": ("zoo.mcnam", "AdaptiveMCNAM"),
    "mcnam-gated": ("zoo.mcnam", "GatedLearner"),
    "nas-net": ("zoo.nas", "FoundNet"),
    **{
        f"parser-{body}-{part}".lower().removesuffix("-parser"): ("zoo.parser", body + part)
        for body in ("Paper", "Treebank")
        for part in ("Parser", "Phrase", "Structure", "Roles", "Interclause", "Clauses")
    },
}


def load_path(path: Path) -> Model:
    if not path.is_dir():
        checkpoint = read_checkpoint(path)
        return build(checkpoint["zoo"], checkpoint["state_dict"], path)
    config, file = folder.read_config(path), folder.current(path, folder.WEIGHTS)
    if not file.is_file():
        raise ZooError(f"{path} has no {folder.WEIGHTS}.")
    try:
        weights = load(file.read_bytes())
    except SafetensorError as error:
        raise ZooError(f"{file} is damaged or cut short: {error}") from None
    return build(config, weights, path)


def read_checkpoint(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        try:
            checkpoint = torch.load(file, map_location="cpu", weights_only=True)
        except (pickle.UnpicklingError, RuntimeError, EOFError, OSError, LookupError, ValueError):
            raise ZooError(f"{path} is not a checkpoint of plain weights, or is damaged.") from None
    is_checkpoint = isinstance(checkpoint, dict) and "state_dict" in checkpoint
    folder.check_config(checkpoint.get("zoo") if is_checkpoint else None, path)
    return checkpoint


def build(config: dict[str, Any], weights: dict[str, torch.Tensor], source: Path) -> Model:
    if config["kind"] not in KINDS:
        raise ZooError(
            f"{source} holds a kind of model that this release lacks: {config['kind']!r}."
        )
    module, name = KINDS[config["kind"]]
    try:
        model: Model = getattr(import_module(module), name)(**config["hyperparameters"])
    except (TypeError, LookupError, ValueError, RuntimeError, AttributeError) as error:
        raise ZooError(f"{source} has settings that make no model: {error!r}") from None
    try:
        model.load_state_dict(weights, strict=True)
    except RuntimeError as error:
        detail = str(error).splitlines()[1].strip()
        raise ZooError(f"The weights in {source} do not match its settings. {detail}") from None
    model.card = config["card"]
    return model.eval()
