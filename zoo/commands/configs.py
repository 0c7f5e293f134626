"""Finds the bundled LightningCLI configs by name, and follows `extends`."""

import os
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from datamodules.catalogue import corpora
from datamodules.text import read_lines
from zoo.errors import ZooError, did_you_mean

BUNDLED = Path(__file__).parent.parent / "configs"


def list_configs() -> list[str]:
    return sorted(path.stem for path in BUNDLED.glob("*.yaml"))


def exists(name: str) -> bool:
    return name in list_configs() or Path(name).expanduser().is_file()


def corpus_config(name: str) -> dict[str, Any]:
    """The data and the card of a named corpus."""
    if name not in corpora():
        raise ZooError(f"There is no corpus {name!r}.{did_you_mean(name, corpora())}")
    corpus = corpora()[name]
    settings = corpus.settings | ({} if corpus.is_generated else {"path": name})
    return {"data": {"class_path": corpus.class_path, "init_args": settings}, "card": corpus.card}


def read_config(
    name: str, model: str | None = None, beside: Path = Path(), within: Sequence[Path] = ()
) -> dict[str, Any]:
    """A bundled config or a file, laid over its `corpus` and the config that it `extends`.

    The class path `model` takes the place of the bundled configs' models.
    """
    path = BUNDLED / f"{name}.yaml" if name in list_configs() else beside / Path(name).expanduser()
    if not path.is_file():
        raise ZooError(f"There is no config or file {name!r}.{did_you_mean(name, list_configs())}")
    if path.resolve() in within:
        raise ZooError(f"{path} extends itself.")
    try:
        config = yaml.safe_load("\n".join(read_lines(str(path))))
    except yaml.YAMLError as error:
        raise ZooError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(config, dict):
        raise ZooError(f"{path} is not a config: it holds no settings.")
    base, corpus = config.pop("extends", None), config.pop("corpus", None)
    if model is not None and name in list_configs():
        config["model"] = {"class_path": model}
    if base is not None:
        base = read_config(str(base), model, path.parent, [*within, path.resolve()])
    return merged(base if corpus is None else merged(base, corpus_config(str(corpus))), config)


def merged(base: Any, over: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(over, dict)):
        return over
    if over.get("class_path", base.get("class_path")) != base.get("class_path"):
        return over
    if "class_path" in base and not over.keys() & {"class_path", "init_args"}:
        over = {"init_args": over}
    return base | {key: merged(base.get(key), value) for key, value in over.items()}


def options(arguments: Sequence[str]) -> Iterator[tuple[str, str | None]]:
    """Pairs each option with its value, whether written `--a b` or `--a=b`."""
    rest = list(arguments)
    while rest:
        name, equals, value = rest.pop(0).partition("=")
        if equals:
            yield name, value
        else:
            yield name, rest.pop(0) if rest and not rest[0].startswith("--") else None


def expand(arguments: Sequence[str], model: str | None = None) -> list[str]:
    """The arguments, with each config replaced by its content and put first, so options win."""
    contents, rest = [], []
    for name, value in options(arguments):
        if name in ("-c", "--config") and value is not None:
            contents += [name, yaml.safe_dump(read_config(value, model), sort_keys=False)]
        else:
            rest += [name] if value is None else [name, value]
    return contents + rest


def setting(arguments: Sequence[str], key: str) -> Any:
    """A top-level setting, before the parser has been made."""
    pairs = [(name, value) for name, value in options(arguments) if value is not None]
    found = [read_config(value).get(key) for name, value in pairs if name in ("-c", "--config")]
    found += [value for name, value in pairs if name == f"--{key}"]
    return next(filter(None, reversed(found)), None)


def command_line(command: Sequence[str], arguments: Sequence[str]) -> str:
    """A command as cards and reports show it: on one line, and without this machine's folders."""
    words = ["zoo", *command]
    for name, value in options(arguments):
        is_path = name.endswith(("dir", "output")) or os.path.exists(
            os.path.expanduser(value or "")
        )
        is_path = (is_path or os.path.isabs(value or "")) and not name.startswith("--card")
        if name not in ("--overwrite", "--resume", "--ray"):
            words += [name] if value is None else [name, Path(value).name if is_path else value]
    return " ".join(shlex.join(words).splitlines())
