"""Finds the bundled LightningCLI configs by name, and follows `extends` and `corpus`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from datamodules.catalogue import corpora
from zoo.io.errors import ZooError, did_you_mean
from zoo.io.lines import read_lines
from zoo.pretrained.catalogue import list_models

BUNDLED = Path(__file__).parent
ROW_SETTINGS = {"path", "rules", "language", "lengths"}  # the data's settings that choose its rows
_BLOCKS = ("model", "data", "trainer", "search", "card")  # an empty one changes nothing


class ConfigFile(NamedTuple):
    path: Path
    settings: dict[str, Any]

    @property
    def is_bundled(self) -> bool:
        return self.path.parent == BUNDLED


class _Loader(yaml.SafeLoader):
    """Refuses two blocks with one name, of which YAML would silently keep the last."""

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        for key, count in Counter(str(key.value) for key, _ in node.value).items():
            if count > 1:
                raise ValueError(f"{key!r} is set twice")
        return super().construct_mapping(node, deep)


def list_configs() -> list[str]:
    return sorted(path.stem for path in BUNDLED.glob("*.yaml"))


def exists(name: str) -> bool:
    return name in list_configs() or Path(name).expanduser().is_file()


def corpus_config(name: str) -> dict[str, Any]:
    """Returns the `data` and the `card` of a named corpus."""
    if name not in corpora():
        raise ZooError(f"There is no corpus {name!r}.{did_you_mean(name, corpora())}")
    corpus = corpora()[name]
    settings = corpus.settings | ({} if corpus.is_generated else {"path": name})
    return {"data": {"class_path": corpus.class_path, "init_args": settings}, "card": corpus.card}


def read_config(name: str, has_other_rows: bool = False) -> dict[str, Any]:
    """Reads a bundled config or a file, laid over its `corpus` and the config that it `extends`."""
    return combined(read_files(name, has_other_rows))


def read_files(
    name: str, has_other_rows: bool = False, beside: Path = Path(), within: Sequence[Path] = ()
) -> list[ConfigFile]:
    """Returns a config after those that it extends.

    With other rows than its own, a bundled model's recipe gives no facts for the card, since they
    would be false.
    """
    is_bundled = name in list_configs()
    path = BUNDLED / f"{name}.yaml" if is_bundled else beside / Path(name).expanduser()
    if not path.is_file():
        raise ZooError(f"There is no config or file {name!r}.{did_you_mean(name, list_configs())}")
    if path.resolve() in within:
        raise ZooError(f"{path} extends itself.")
    settings = _read_yaml(path)
    base, corpus = settings.pop("extends", None), settings.pop("corpus", None)
    source = {} if corpus is None else corpus_config(str(corpus))
    if has_other_rows:
        source.pop("card", None)
        if name in list_models():
            del settings["card"]
    elif not is_bundled and isinstance(data := settings.get("data"), dict):
        has_other_rows = bool(corpus or ROW_SETTINGS & {*data, *(data.get("init_args") or ())})
    files = [ConfigFile(path, source), ConfigFile(path, settings)]
    if base is None:
        return files
    return read_files(str(base), has_other_rows, path.parent, [*within, path.resolve()]) + files


def _read_yaml(path: Path) -> dict[str, Any]:
    text = "\n".join(read_lines(str(path)))
    try:
        settings = yaml.load(text, _Loader)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise ZooError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(settings, dict):
        raise ZooError(f"{path} is not a config: it holds no settings.")
    return {k: value for k, value in settings.items() if value is not None or k not in _BLOCKS}


def combined(files: Iterable[ConfigFile]) -> dict[str, Any]:
    return reduce(merged, (file.settings for file in files), {})


def merged(base: Any, over: Any) -> Any:
    """Lays one set of settings over another. Another `class_path` replaces its whole block."""
    if not (isinstance(base, dict) and isinstance(over, dict)):
        return over
    if over.get("class_path", base.get("class_path")) != base.get("class_path"):
        return over
    if "class_path" in base and not over.keys() & {"class_path", "init_args"}:
        over = {"init_args": over}
    return base | {key: merged(base.get(key), value) for key, value in over.items()}
