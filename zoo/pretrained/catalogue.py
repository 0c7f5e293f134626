"""The bundled models, and what a name stands for."""

from os import PathLike
from pathlib import Path
from typing import Any

from zoo.io.errors import ZooError, did_you_mean
from zoo.io.repos import is_local, match_repo
from zoo.pretrained import folder

_PACKAGE = Path(__file__).parent.parent
# A wheel holds the checkpoints inside the package; a checkout keeps them beside it.
BUNDLED = (_PACKAGE if (_PACKAGE / "checkpoints").is_dir() else _PACKAGE.parent) / "checkpoints"


def list_models() -> list[str]:
    """Returns the names of the bundled models."""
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


def locate(name: str | PathLike[str], revision: str | None, token: str | None) -> Path:
    """Returns a folder or a checkpoint on this machine, after a download if need be."""
    path = Path(name).expanduser()
    repo = match_repo(name, file_endings="ckpt")
    if revision is not None and not (repo and repo["revision"] in (None, revision)):
        raise ZooError(f"A revision goes with a plain owner/repo on the hub, not {str(name)!r}.")
    if repo and (revision or not is_local(repo)):
        from zoo.pretrained.hub import download

        return download(repo["repo"], revision or repo["revision"], token)
    if isinstance(name, str) and name in list_models():
        if folder.holds_model(path) and path.resolve() != (BUNDLED / name).resolve():
            raise ZooError(
                f"{name!r} is both a bundled model and a folder here. Write './{name}' for the "
                f"folder, or '{BUNDLED / name}' for the bundled model."
            )
        return BUNDLED / name
    if not path.exists():
        hint = did_you_mean(str(name), list_models()) or " `zoo list` shows the bundled models."
        hint = f" For the hub's repo of that name, write '{name}@main'." if repo else hint
        raise ZooError(f"There is no model, folder or checkpoint {str(name)!r}.{hint}")
    return path
