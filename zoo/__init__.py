"""Small modular neural models of language, with pretrained checkpoints."""

from __future__ import annotations

from os import PathLike
from typing import TYPE_CHECKING

from zoo.errors import ZooError
from zoo.pretrained.catalogue import list_models

if TYPE_CHECKING:
    from zoo.model import Model

__all__ = ["ZooError", "list_models", "load"]


def load(name: str | PathLike[str]) -> Model:
    """Opens a bundled model, a model folder or a Lightning .ckpt, in eval mode."""
    from zoo.pretrained.catalogue import locate

    path = locate(name)  # before the slow imports, so that a wrong name fails at once
    from zoo.pretrained.loading import load_path

    return load_path(path)
