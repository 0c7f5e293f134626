"""`zoo fit`, `validate`, `test` and `predict`: the LightningCLI."""

import logging
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from traceback import walk_tb
from typing import Any

from pytorch_lightning.cli import LightningArgumentParser, LightningCLI
from pytorch_lightning.utilities.exceptions import MisconfigurationException

from datamodules.base import CorpusDataModule
from zoo import ZooError, load
from zoo.commands import configs, starting
from zoo.commands.config_parser import ConfigParser, plain_message
from zoo.commands.printing import format_scores, json_lines
from zoo.model import Model
from zoo.runtime.threads import one_core_each
from zoo.training.quiet import quiet_lightning
from zoo.training.recipe import Training
from zoo.training.run_folder import RunFolder

log = logging.getLogger(__name__)

# What these packages refuse is a setting of the user's.
SETTING_CHECKERS = ("pytorch_lightning", "lightning_fabric", "jsonargparse")


class ZooCLI(LightningCLI):
    """Adds config names, `--output`, and training that ends in a model folder."""

    model: Model
    datamodule: CorpusDataModule

    def __init__(self, arguments: Sequence[str]) -> None:
        self.arguments = list(arguments)
        super().__init__(
            Model,
            CorpusDataModule,
            subclass_mode_model=True,
            subclass_mode_data=True,
            save_config_callback=None,
            seed_everything_default=0,
            parser_class=ConfigParser,
            parser_kwargs={"prog": "zoo"},
            auto_configure_optimizers=False,
            load_from_checkpoint_support=False,
        )

    def _add_subcommands(self, parser: LightningArgumentParser, **kwargs: Any) -> None:
        # Building a subcommand's parser is slow, and only one is needed.
        wanted = {self.arguments[0]: LightningCLI.subcommands()[self.arguments[0]]}
        self.subcommands = lambda: wanted  # type: ignore[method-assign]
        super()._add_subcommands(parser, **kwargs)

    def add_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        add = parser.add_argument
        add(
            "--output", type=str | None, help="The model folder. Default: lightning_logs/version_N."
        )
        add("--overwrite", action="store_true", help="Replace the model in --output.")
        add("--resume", action="store_true", help="Carry on the training in --output.")
        add(
            "--finish",
            type=float,
            default=0.0,
            help="After measuring, train on all rows for this share of the epochs again.",
        )
        add("--start", type=str | None, help="A trained model to fine-tune. It needs no --config.")
        add("--card", type=dict[str, str | list[str]], default={}, help="Facts for the model card.")

    def parse_arguments(self, parser: LightningArgumentParser, args: Any) -> None:
        command, *rest = self.arguments
        if not rest:
            raise ZooError(f"Give a config, as in: zoo {command} --config mcnam-unimorph")
        start = configs.setting(rest, "start") if command == "fit" else None
        has_model = start or configs.setting(rest, "model")
        if command == "fit" and configs.setting(rest, "data") and not has_model:
            raise ZooError("The config has no model. A config such as nas-table is for zoo search.")
        self.start, model = None if start is None else load(str(start)), None
        if self.start is not None:
            model = starting.class_path(self.start)
            if not any(name in ("-c", "--config") for name, _ in configs.options(rest)):
                rest = ["--config", starting.usual_config(self.start), *rest]
        arguments = [command, *configs.expand(rest, model)]
        self.config = parser.parse_args(arguments)
        if self.start is not None:
            given = parser.parse_args(arguments, defaults=False).fit.model
            if given.class_path.rpartition(".")[2] != type(self.start).__name__:
                raise ZooError(f"{start} is a {model}, so --model cannot name another class.")
            self.config.fit.model = given

    def _parse_ckpt_path(self) -> None:
        """Lightning would import any class that a checkpoint names, and undo --model options."""

    def before_instantiate_classes(self) -> None:
        # A part without a seed of its own follows --seed_everything.
        settings = self.config[self.subcommand]
        for part in ("data",) if self.start else ("model", "data"):
            key = f"{part}.init_args.seed"
            if settings.get(key) == 0 and settings.seed_everything:
                settings[key] = settings.seed_everything

    def instantiate_trainer(self, **kwargs: Any) -> Any:
        settings = self.config[self.subcommand]
        if settings.trainer.logger is None:
            kwargs.setdefault("logger", False)
        return super().instantiate_trainer(**kwargs)

    def _instantiate_trainer(self, config: dict[str, Any], callbacks: list[Any]) -> Any:
        # Lightning extends the list in place, and each phase of training makes its own Trainer.
        own = config["callbacks"] or []
        own = list(own) if isinstance(own, list) else [own]
        return super()._instantiate_trainer({**config, "callbacks": own}, callbacks)

    def _run_subcommand(self, subcommand: str) -> None:
        with redirect_stdout(sys.stderr):  # where Lightning draws its progress bars
            lines = self._fit() if subcommand == "fit" else self._apply(subcommand)
        for line in lines if self.trainer.is_global_zero else ():
            print(line)

    def _fit(self) -> list[str]:
        settings = self.config["fit"]
        if isinstance(settings.card.get("examples"), str):
            settings.card["examples"] = [settings.card["examples"]]
        if self.start is not None:
            changes = settings.model.as_dict().get("init_args", {})
            if settings.seed_everything:
                changes.setdefault("seed", settings.seed_everything)
            self.model = starting.with_settings(self.start, changes)
        card = {**settings.card, "command": configs.command_line(["fit"], self.arguments[1:])}
        parser = self._parser("fit")
        assert isinstance(parser, ConfigParser)
        inputs = configs.input_paths(self.arguments[1:], settings)
        with RunFolder(settings.output, settings.overwrite, settings.resume, inputs) as folder:
            make_trainer, given = self.instantiate_trainer, self.config_init["fit"]
            training = Training(self.model, self.datamodule, make_trainer, given, card, folder)
            with one_core_each():
                scores = training.run(parser.reusable(settings))
        return [format_scores(scores)] if scores else []

    def _apply(self, subcommand: str) -> list[str]:
        settings = self.config[subcommand]
        source = settings.ckpt_path or settings.output
        if source is None:
            raise ZooError(f"zoo {subcommand} needs a trained model: give --ckpt_path MODEL.")
        if any(argument.startswith("--model") for argument in self.arguments):
            raise ZooError(f"{source} brings its own settings, so --model options cannot apply.")
        model = load(str(source))
        self.datamodule.use_facts(model.data_facts())
        if subcommand == "predict":
            batches = self.trainer.predict(
                model, datamodule=self.datamodule, return_predictions=True
            )
            results = (result for batch in batches or [] for result in batch)
            return [json_lines(result.to_dict() for result in results)]
        if not self.datamodule.size("test" if subcommand == "test" else "validation"):
            raise ZooError(f"The data has no rows to {subcommand} on.")
        if not model.holds_out(self.datamodule.fingerprint):
            log.warning(
                "This model may have been trained on these rows. Its card has held-out figures."
            )
        (scores,) = getattr(self.trainer, subcommand)(
            model, datamodule=self.datamodule, verbose=False
        )
        return [format_scores(scores)]


def main(arguments: Sequence[str]) -> int:
    try:
        with quiet_lightning():
            ZooCLI(arguments)
    except (ValueError, MisconfigurationException) as error:
        *_, (frame, _) = walk_tb(error.__traceback__)
        if not frame.f_globals["__name__"].startswith(SETTING_CHECKERS):
            raise
        raise ZooError(plain_message(str(error))) from error
    return 0
