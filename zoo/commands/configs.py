"""Finds the bundled LightningCLI configs by name, and follows `extends`."""

import os
import re
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from datamodules.catalogue import corpora
from zoo.io.errors import ZooError, did_you_mean
from zoo.io.lines import read_lines
from zoo.pretrained.catalogue import list_models

BUNDLED = Path(__file__).parent.parent / "configs"
_BLOCKS = ("model", "data", "trainer", "search", "card")  # an empty one changes nothing
_SOURCES = {"path", "rules", "language", "lengths"}  # the data's settings that choose its rows
_FOLDERS = re.compile(r"""(?<![\w./\\])(?:~|[A-Z]:)?[/\\](?:[^"',{}\[\]:]*[/\\])""")


class _Loader(yaml.SafeLoader):
    """Of two blocks with one name, YAML would silently keep the last."""

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        keys = [str(key.value) for key, _ in node.value]
        for key in (own for own, count in Counter(keys).items() if count > 1):
            raise ValueError(f"{key!r} is set twice")
        return super().construct_mapping(node, deep)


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
    name: str,
    model: str | None = None,
    has_other_rows: bool = False,
    beside: Path = Path(),
    within: Sequence[Path] = (),
) -> dict[str, Any]:
    """A bundled config or a file, laid over its `corpus` and the config that it `extends`.

    The class path `model` takes the place of the bundled configs' models. With other rows than its
    own, a bundled model's recipe gives no facts for the card, since they would be false.
    """
    path = BUNDLED / f"{name}.yaml" if name in list_configs() else beside / Path(name).expanduser()
    if not path.is_file():
        raise ZooError(f"There is no config or file {name!r}.{did_you_mean(name, list_configs())}")
    if path.resolve() in within:
        raise ZooError(f"{path} extends itself.")
    text = "\n".join(read_lines(str(path)))
    try:
        config = yaml.load(text, _Loader)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise ZooError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(config, dict):
        raise ZooError(f"{path} is not a config: it holds no settings.")
    config = {key: own for key, own in config.items() if own is not None or key not in _BLOCKS}
    base, corpus = config.pop("extends", None), config.pop("corpus", None)
    if model is not None and name in list_configs():
        config["model"] = {"class_path": model}
    source = {} if corpus is None else corpus_config(str(corpus))
    if has_other_rows:
        source.pop("card", None)
        if name in list_models():
            del config["card"]
    elif name not in list_configs() and isinstance(data := config.get("data"), dict):
        has_other_rows = bool(corpus or _SOURCES & {*data, *(data.get("init_args") or ())})
    if base is not None:
        base = read_config(str(base), model, has_other_rows, path.parent, [*within, path.resolve()])
    return merged(merged(base or {}, source), config)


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


def names_rows(arguments: Sequence[str]) -> bool:
    keys = (name.split(".") for name, _ in options(arguments))
    return any(own[0] == "--data" and own[-1] in {"--data", *_SOURCES} for own in keys)


def expand(arguments: Sequence[str], model: str | None = None) -> list[str]:
    """The arguments, with each config replaced by its content and put first, so options win."""
    contents, rest, has_other_rows = [], [], names_rows(arguments)
    for name, value in options(arguments):
        if name in ("-c", "--config") and value is not None:
            contents += [
                name,
                yaml.safe_dump(read_config(value, model, has_other_rows), sort_keys=False),
            ]
        else:
            rest += [name] if value is None else [name, value]
    return contents + rest


def setting(arguments: Sequence[str], key: str) -> Any:
    """A top-level setting, before the parser has been made."""
    pairs = [(name, value) for name, value in options(arguments) if value is not None]
    found = [read_config(value).get(key) for name, value in pairs if name in ("-c", "--config")]
    found += [value for name, value in pairs if name == f"--{key}"]
    return next(filter(None, reversed(found)), None)


def input_paths(arguments: Sequence[str], settings: Any) -> list[Path]:
    """Returns what a command reads: its config files, its data, and the models it starts from."""
    paths = []
    for option, name in options(arguments):
        beside = Path()
        while option in ("-c", "--config") and name and name not in list_configs():
            paths.append(path := beside / Path(str(name)).expanduser())
            name = yaml.safe_load("\n".join(read_lines(str(path)))).get("extends")
            beside = path.parent
    for key, value in settings.items():
        if key.endswith(("path", "start", "word_level")) and not key.endswith("class_path"):
            values = value if isinstance(value, list) else [value]
            paths += [Path(text) for text in values if isinstance(text, str)]
    return paths


def command_line(command: Sequence[str], arguments: Sequence[str]) -> str:
    """A command as cards and reports show it: on one line, and without this machine's folders."""
    words = ["zoo", *command]
    for name, value in options(arguments):
        is_path = name.endswith(("dir", "output")) or os.path.exists(
            os.path.expanduser(value or "")
        )
        is_path = (is_path or os.path.isabs(value or "")) and not name.startswith("--card")
        if value and value.lstrip().startswith(("{", "[")) and not name.startswith("--card"):
            value = _FOLDERS.sub("", value)
        if name not in ("--overwrite", "--resume", "--ray"):
            words += [name] if value is None else [name, Path(value).name if is_path else value]
    return " ".join(shlex.join(words).splitlines())
