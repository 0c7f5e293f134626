"""The arguments of the commands that take configs."""

import json
import os
import re
import shlex
from argparse import ArgumentError, ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from zoo.configs import ROW_SETTINGS, ConfigFile, combined, read_files
from zoo.io.errors import ZooError

_ROW_OPTION = re.compile(rf"--data(\.(init_args\.)?({'|'.join(ROW_SETTINGS)}))?(=|$)")
_UNRECORDED = ("--overwrite", "--resume", "--ray")  # they do not change the result
_FOLDERS = re.compile(r"""(?<![\w./\\])(?:~|[A-Z]:)?[/\\](?:[^"',{}\[\]:]*[/\\])""")


class ConfigArguments:
    """Sets apart the options that jsonargparse cannot take as they are, and reads each config."""

    def __init__(self, arguments: Sequence[str]) -> None:
        parser = ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
        parser.add_argument("-c", "--config", action="append", default=[])
        parser.add_argument("--data.path", "--data.init_args.path", dest="paths", action="append")
        parser.add_argument("--encoding")
        parser.add_argument("--start")
        try:
            given, self.options = parser.parse_known_args(arguments)
        except ArgumentError as error:
            raise ZooError(f"{error}.") from None
        if given.paths:
            self.options += ["--data.path", _one_or_list(given.paths)]
        for option, value in ("--data.encoding", given.encoding), ("--start", given.start):
            self.options += [] if value is None else [option, value]
        self.has_other_rows = any(map(_ROW_OPTION.match, self.options))
        self.configs = [read_files(name, self.has_other_rows) for name in given.config]
        self._release_picked_network([file for files in self.configs for file in files])
        self.settings = combined(file for files in self.configs for file in files)
        self.start: str | None = given.start or self.settings.get("start")

    def _release_picked_network(self, files: Sequence[ConfigFile]) -> None:
        """Some recipes name the seed of a network that was picked from a study.

        That seed yields to `seed_everything`, and a changed recipe's card claims no such pick.
        """
        changes = {option.split("=")[0].split(".")[0].removeprefix("--") for option in self.options}
        changes.update(*(file.settings for file in files if not file.is_bundled))
        for settings in (file.settings for file in files if file.is_bundled):
            if changes & {"model", "data", "corpus", "trainer", "start", "seed_everything"}:
                settings.get("card", {}).pop("selection", None)
            for block in ("model", "data") if "seed_everything" in changes else ():
                settings.get(block, {}).get("init_args", {}).pop("seed", None)

    def input_paths(self, settings: Any) -> list[Path]:
        """Returns what a command reads: its configs, its data, and the models it starts from."""
        paths = [file.path for files in self.configs for file in files if not file.is_bundled]
        for key, value in settings.items():
            if key.endswith(("path", "start", "word_level")) and not key.endswith("class_path"):
                values = value.values() if isinstance(value, dict) else [value]
                names = value if isinstance(value, list) else values
                paths += [Path(name) for name in names if isinstance(name, str)]
        return paths

    def use_language(self, language: str) -> None:
        """Makes a generated language, such as "suffix/3", the data, if no other is given."""
        rule, _, seed = language.partition("/")
        if seed.isdecimal() and not (self.configs or self.has_other_rows):
            self.options[:0] = f"--data.rules={rule}", f"--data.seed={seed}"

    def use_model(self, class_path: str, config: str | None) -> None:
        """Puts this class in place of the bundled configs' models. `config` is the default."""
        if not self.configs and config is not None:
            self.configs.append(read_files(config, self.has_other_rows))
        for files in self.configs:
            for file in files:
                if file.is_bundled:
                    file.settings["model"] = {"class_path": class_path}

    def expanded(self) -> list[str]:
        """Returns the content of each config, and then the options, so that options win."""
        contents = (yaml.safe_dump(combined(files), sort_keys=False) for files in self.configs)
        return [*(word for content in contents for word in ("--config", content)), *self.options]


def _one_or_list(paths: list[str]) -> str:
    return paths[0] if len(paths) == 1 else json.dumps(paths, ensure_ascii=False)


def command_line(command: Sequence[str], arguments: Sequence[str]) -> str:
    """Returns a command as cards show it: on one line, and without this machine's folders."""
    words, option = ["zoo", *command], ""
    for argument in arguments:
        values = [argument]
        if argument.startswith("--"):
            option, *values = argument.split("=", 1)
            words += [option] * (option not in _UNRECORDED)
        if option not in _UNRECORDED:
            words += [_without_folders(option, value) for value in values]
    return " ".join(shlex.join(words).splitlines())


def _without_folders(option: str, value: str) -> str:
    if option.startswith("--card"):
        return value
    if value.lstrip().startswith(("{", "[")):
        return _FOLDERS.sub("", value)
    is_path = os.path.isabs(value) or os.path.exists(os.path.expanduser(value))
    return Path(value).name if is_path or option.endswith(("dir", "output")) else value
