"""Finds the checkpoint that a run resumes from, and refuses one from another run."""

from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from datamodules.base import CorpusDataModule
from zoo.io.errors import ZooError
from zoo.model import Model
from zoo.pretrained.loading import read_checkpoint
from zoo.training.run_folder import ALL_ROWS, SPLIT

_CHANGES = {"data": "other rows or another split", "start": "another --start"}


class Start(NamedTuple):
    checkpoint: Path | None
    phase: str
    card: dict[str, Any]  # what the earlier phase has measured


def identify(model: Model, data: CorpusDataModule, start: str | None) -> dict[str, Any]:
    """Returns what must stay the same for a run to be resumed."""
    settings = {f"model.{k}": value for k, value in model.hparams.items() if k != "vocabulary"}
    return settings | {"data": data.fingerprint, "data.batch_size": data.batch_size, "start": start}


def find_resume_point(
    checkpoints: list[Path],
    given: str | PathLike[str] | None,
    identity: dict[str, Any],
    epochs: int,
    finishes: bool,
) -> Start:
    """Takes the `given` checkpoint, or else the latest of the folder's that suits this run."""
    if given:
        # A longer run starts again from the split phase, whose checkpoint lies beside.
        checkpoints = [Path(given), *filter(Path.exists, [Path(given).with_name(f"{SPLIT}.ckpt")])]
    for path in checkpoints:
        checkpoint = read_checkpoint(path)
        if (run := checkpoint.get("run")) is None:
            raise ZooError(f"{path} was not written by zoo fit, which cannot resume from it.")
        if "stack.theta" in checkpoint["state_dict"] and identity["start"]:
            # Before 0.4, a found net's digest was that of one flat tensor, which is now unpacked.
            run["identity"]["start"] = run["identity"].get("start") and identity["start"]
        for key, value in identity.items():
            old = run["identity"].get(key, value)
            if isinstance(old, dict) and isinstance(value, dict):  # a part may have new settings
                old = value | old
            if old != value:
                change = _CHANGES.get(key, f"{key} {old}")
                raise ZooError(f"{path} was trained with {change}. Resume it as it began.")
        if run["phase"] == SPLIT:
            if 0 <= epochs <= checkpoint["epoch"]:
                raise ZooError(f"{path} is already past {epochs} epochs.")
            return Start(path, SPLIT, {})
        if run["epochs"] == epochs and finishes:
            return Start(path, ALL_ROWS, checkpoint["zoo"]["card"])
    if checkpoints:
        raise ZooError(f"{checkpoints[0]} has seen all rows. Training longer needs {SPLIT}.ckpt.")
    return Start(None, SPLIT, {})
