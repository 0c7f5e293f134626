"""The argument parser of the commands that take configs."""

import inspect
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from pytorch_lightning import Trainer
from pytorch_lightning.cli import LightningArgumentParser
from pytorch_lightning.utilities.exceptions import MisconfigurationException

from datamodules.base import CorpusDataModule
from zoo.cluster import LOCAL, on_ray
from zoo.io.errors import ZooError, did_you_mean
from zoo.model import Model
from zoo.training.quiet import quiet_lightning

_OTHER_CONFIG = " It is an option of another config, or of another part of this one."


class ConfigParser(LightningArgumentParser):
    def error(self, message: str, ex: Exception | None = None) -> NoReturn:
        raise ZooError(plain_message(message)) from ex

    def add_placement_arguments(self) -> None:
        self.add_argument(
            "--ray",
            type=str | None,
            nargs="?",
            const=LOCAL,
            help="Spread the work over a Ray on this machine, or over the cluster at this address.",
        )
        self.add_argument("--accelerator", type=str, default="cpu", help="cpu, gpu, cuda or mps.")

    def instantiate_data(self, settings: Any) -> CorpusDataModule:
        """Makes the DataModule, which follows --seed unless it has a seed of its own."""
        settings.data.init_args.seed = settings.data.init_args.get("seed") or settings.seed
        try:
            return self.instantiate(settings.clone()).data
        except ValueError as error:
            raise ZooError(plain_message(str(error))) from error

    def reusable(self, settings: Any) -> str:
        """Writes the settings as a config, without those that must be asked for anew."""
        settings = settings.clone()
        for key in ("config", "overwrite", "resume", "ckpt_path", "ray"):
            settings.pop(key, None)
        return self.dump(settings, skip_unset=False)


@contextmanager
def placed(settings: Any) -> Iterator[str]:
    """Follows the placement arguments, and gives the device."""
    with on_ray(settings.ray, gpus=int(settings.accelerator != "cpu")):
        try:  # on a cluster, the workers have the GPUs
            is_remote = settings.ray is not None and settings.accelerator != "cpu"
            device = "cuda" if is_remote else device_of(settings.accelerator)
        except (ValueError, MisconfigurationException) as error:
            raise ZooError(plain_message(str(error))) from error
        yield device


def device_of(accelerator: str) -> str:
    with quiet_lightning():
        return str(Trainer(accelerator=accelerator, devices=1, logger=False).strategy.root_device)


def plain_message(message: str) -> str:
    """Returns the cause alone, without the dump of types and values that jsonargparse adds."""
    key = re.match(r'Parser key "(.+?)"', message)
    causes = [c for c in re.findall(r"^ *- (.+)", message, re.MULTILINE) if "NoneType" not in c]
    if "Union subtypes" in message and causes:
        message = (f"{key[1]}: " if key else "") + causes[0]
    message = " ".join(message.split())
    unknown = re.search(r"(?:ption '|arguments: --)([\w.]+)", message)
    if unknown and "Did you mean" not in message and _OTHER_CONFIG not in message:
        name = unknown[1].rpartition(".")[2]
        known = {
            setting for kind in (Trainer, Model, CorpusDataModule) for setting in _settings(kind)
        }
        hint = _OTHER_CONFIG if name in known else did_you_mean(name, known)
        message = f"{message.rstrip('.')}.{hint}"
    return message


def _settings(kind: type[Any]) -> Iterator[str]:
    yield from inspect.signature(kind).parameters
    for subclass in kind.__subclasses__():
        yield from _settings(subclass)
