"""The argument parser of the commands that take configs."""

import inspect
import re
from collections.abc import Iterator
from typing import Any, NoReturn

from pytorch_lightning import Trainer
from pytorch_lightning.cli import LightningArgumentParser

from datamodules.base import CorpusDataModule
from zoo.errors import ZooError, did_you_mean
from zoo.model import Model

_OTHER_CONFIG = " It is an option of another config, or of another part of this one."


class Parser(LightningArgumentParser):
    def error(self, message: str, ex: Exception | None = None) -> NoReturn:
        raise ZooError(plain_message(message)) from ex

    def reusable(self, settings: Any) -> str:
        """The settings as a config, without those that must be asked for anew."""
        settings = settings.clone()
        for key in ("config", "overwrite", "resume", "ckpt_path"):
            settings.pop(key, None)
        return self.dump(settings, skip_unset=False)


def plain_message(message: str) -> str:
    """The cause alone, without the dump of types and values that jsonargparse adds."""
    key = re.match(r'Parser key "(.+?)"', message)
    causes = [c for c in re.findall(r"^ *- (.+)", message, re.MULTILINE) if "NoneType" not in c]
    if "Union subtypes" in message and causes:
        message = (f"{key[1]}: " if key else "") + causes[0]
    message = " ".join(message.split())
    unknown = re.search(r"(?:ption '|arguments: --)([\w.]+)", message)
    if unknown and "Did you mean" not in message and _OTHER_CONFIG not in message:
        name = unknown[1].rpartition(".")[2]
        known = {own for kind in (Trainer, Model, CorpusDataModule) for own in _settings(kind)}
        hint = _OTHER_CONFIG if name in known else did_you_mean(name, known)
        message = f"{message.rstrip('.')}.{hint}"
    return message


def _settings(kind: type[Any]) -> Iterator[str]:
    yield from inspect.signature(kind).parameters
    for subclass in kind.__subclasses__():
        yield from _settings(subclass)
