"""Small modular neural models of language, with pretrained checkpoints."""

from __future__ import annotations

from os import PathLike
from typing import TYPE_CHECKING

from zoo.io.errors import ZooError
from zoo.pretrained.catalogue import list_models
from zoo.registry import register

if TYPE_CHECKING:
    from zoo.model import Model

__all__ = ["ZooError", "list_models", "load", "register"]


def load(
    name: str | PathLike[str], revision: str | None = None, *, token: str | None = None
) -> Model:
    """Opens a bundled model, a model folder, a Lightning .ckpt or "owner/repo", in eval mode.

    `revision` is a branch, tag or commit on the hub; "owner/repo@revision" says the same.
    """
    from zoo.pretrained.catalogue import locate

    path = locate(name, revision, token)  # before the slow imports, so that a wrong name fails soon
    from zoo.pretrained.loading import load_path

    return load_path(path)
