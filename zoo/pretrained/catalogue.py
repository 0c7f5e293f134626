"""The bundled models."""

from os import PathLike
from pathlib import Path
from typing import Any

from zoo.errors import ZooError, did_you_mean
from zoo.pretrained import folder

_PACKAGE = Path(__file__).parent.parent
# A wheel holds the checkpoints inside the package; a checkout keeps them beside it.
BUNDLED = (_PACKAGE if (_PACKAGE / "checkpoints").is_dir() else _PACKAGE.parent) / "checkpoints"


def list_models() -> list[str]:
    """The names of the bundled models."""
    return sorted(config.parent.name for config in BUNDLED.glob(f"*/{folder.CONFIG}"))


def summarise(name: str) -> dict[str, Any]:
    config = folder.read_config(BUNDLED / name)
    return {
        "name": name,
        "task": config["task"],
        "summary": config["card"].get("summary", ""),
        "parameters": config["parameters"],
        "bytes": sum(file.stat().st_size for file in (BUNDLED / name).iterdir()),
        "metrics": config["card"].get("metrics", {}),
    }


def locate(name: str | PathLike[str]) -> Path:
    path = Path(name).expanduser()
    if isinstance(name, str) and name in list_models():
        if folder.holds_model(path) and path.resolve() != (BUNDLED / name).resolve():
            raise ZooError(
                f"{name!r} is both a bundled model and a folder here. Write './{name}' for the "
                f"folder, or '{BUNDLED / name}' for the bundled model."
            )
        return BUNDLED / name
    if not path.exists():
        hint = did_you_mean(str(name), list_models()) or " `zoo list` shows the bundled models."
        raise ZooError(f"There is no model, folder or checkpoint {str(name)!r}.{hint}")
    return path
