"""Writes the page as a folder that runs as a Hugging Face Space."""

import json
import shutil
from collections.abc import Mapping
from importlib.metadata import requires, version
from pathlib import Path
from typing import Any

import yaml

import zoo
from zoo.io.errors import ZooError

APP = """import json
from pathlib import Path

from zoo import load
from zoo.plots.demo.page import launch

folder = Path(__file__).parent / "models"
names = json.loads((folder / "names.json").read_bytes())
launch({name: load(folder / str(number)) for number, name in enumerate(names)})
"""


def write_space(models: Mapping[str, Any], directory: Path) -> None:
    """It holds the package and the models, so it needs nothing but the libraries."""
    if directory.exists() and any(own.name != ".git" for own in directory.iterdir()):
        raise ZooError(f"{directory} is not empty. Choose a new folder.")
    skipped = shutil.ignore_patterns("__pycache__", "checkpoints", "commands", "configs", "studies")
    shutil.copytree(Path(zoo.__file__).parent, directory / "zoo", ignore=skipped)
    for number, model in enumerate(models.values()):
        model.save_pretrained(directory / "models" / str(number))
    header = {"title": "connectionist-zoo", "sdk": "gradio", "sdk_version": version("gradio")}
    header |= {"python_version": "3.11", "app_file": "app.py"}
    needs = [own for own in requires("connectionist-zoo") or () if "extra ==" not in own]
    files = {
        "app.py": APP,
        "models/names.json": json.dumps(list(models)),
        "requirements.txt": "\n".join(needs) + "\n",
        "README.md": f"---\n{yaml.safe_dump(header)}---\n\nEach folder in `models` has a card, "
        "with its licence and credit.\n",
    }
    for name, content in files.items():
        (directory / name).write_text(content, encoding="utf-8")
