"""Writes the page as a folder that runs as a Hugging Face Space."""

import json
import re
import sys
from collections.abc import Mapping
from importlib.metadata import requires, version
from pathlib import Path
from typing import Any

from huggingface_hub import SpaceCardData

import zoo
from zoo.io.errors import ZooError
from zoo.io.output_folder import LOCK, SCRATCH, OutputFolder
from zoo.io.repos import CARD, card_text

_SKIPPED = {"__pycache__", "checkpoints", "commands", "configs", "studies"}
APP = """import json
from pathlib import Path

from zoo import load
from zoo.plots.demo.page import launch

folder = Path(__file__).parent / "models"
names = json.loads((folder / "names.json").read_bytes())
launch({name: load(folder / str(number)) for number, name in enumerate(names)})
"""


def write_space(models: Mapping[str, Any], directory: Path) -> None:
    """The Space holds the package and the models, so it needs nothing but the libraries."""
    with OutputFolder(directory) as folder:
        # The whole folder will be uploaded, so it may hold nothing else.
        if {*folder.matching("*")} - {".git", LOCK, SCRATCH}:
            raise ZooError(f"{directory} is not empty. Choose a new folder.")
        folder.write(_files(models))


def _files(models: Mapping[str, Any]) -> dict[str, bytes]:
    header = SpaceCardData(
        title="connectionist-zoo",
        sdk="gradio",
        sdk_version=version("gradio"),
        python_version=f"{sys.version_info.major}.{sys.version_info.minor}",
        app_file="app.py",
    )
    files = {
        "app.py": APP.encode(),
        "models/names.json": json.dumps(list(models)).encode(),
        "requirements.txt": _requirements().encode(),
        CARD: card_text(
            header, ["Each folder in `models` has a card, with its licence and credit."]
        ).encode(),
    }
    package = Path(zoo.__file__).parent
    for file in filter(Path.is_file, package.rglob("*")):
        if _SKIPPED.isdisjoint((inner := file.relative_to(package)).parts):
            files[f"zoo/{inner.as_posix()}"] = file.read_bytes()
    for number, model in enumerate(models.values()):
        for name, content in model.folder_files(model.card.get("name") or str(number)).items():
            files[f"models/{number}/{name}"] = content
    return files


def _requirements() -> str:
    """Pins the versions in use here, with torch's CPU build, as PyPI's would bring CUDA."""
    lines = ["--extra-index-url https://download.pytorch.org/whl/cpu"]
    for requirement in requires("connectionist-zoo") or ():
        if "extra ==" not in requirement and (
            match := re.match(r"([\w.-]+)(\[.*?])?", requirement)
        ):
            release = version(match[1]).partition("+")[0]
            lines.append(f"{match[0]}=={release}{'+cpu' * (match[1] == 'torch')}")
    return "\n".join(lines) + "\n"
