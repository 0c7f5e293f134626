"""Downloads and uploads model folders."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download

from zoo.io.checksums import edited_file
from zoo.io.errors import ZooError
from zoo.io.hub import Layout, explained
from zoo.pretrained.folder import CARD, CONFIG, FILES, WEIGHTS, current, read_config

MODEL = Layout("model", CONFIG, FILES, read_config)


def download(repo: str, revision: str | None, token: str | None) -> Path:
    """Returns the folder in the cache. The weights come only if the config is one of ours."""
    with explained(repo, MODEL.kind, revision):
        directory = Path(hf_hub_download(repo, CONFIG, revision=revision, token=token)).parent
        read_config(directory, repo)
        # The folder is named after its commit, so both files are of one, even if a branch moves.
        hf_hub_download(repo, WEIGHTS, revision=directory.name, token=token)
    return directory


def edited_card(directory: Path | None, card: Mapping[str, Any]) -> bytes | None:
    """Returns the README in a model's folder, if it was edited and is still about that model."""
    with suppress(ZooError):  # the folder may be gone
        if directory and (config := read_config(directory))["card"] == card:
            return edited_file(current(directory, CARD), config)
    return None
