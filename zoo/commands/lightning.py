"""`zoo fit`, `validate`, `test` and `predict`: the LightningCLI."""

import logging
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from traceback import walk_tb
from typing import Any

from pytorch_lightning import Trainer
from pytorch_lightning.cli import LightningArgumentParser, LightningCLI
from pytorch_lightning.utilities.exceptions import MisconfigurationException

from datamodules.base import CorpusDataModule
from zoo import ZooError, load
from zoo.commands.config_parser import ConfigParser, plain_message
from zoo.commands.configs import ConfigArguments, command_line
from zoo.commands.printing import format_scores, json_lines
from zoo.model import Model
from zoo.registry import stock_kind
from zoo.training import fit
from zoo.training.fine_tuning import with_settings
from zoo.training.quiet import quiet_lightning

log = logging.getLogger(__name__)

# What these packages refuse is a setting of the user's.
SETTING_CHECKERS = ("pytorch_lightning", "lightning_fabric", "jsonargparse")


class ZooCLI(LightningCLI):
    """Parses one command's settings, and makes its model and its data."""

    model: Model
    datamodule: CorpusDataModule
    parser: ConfigParser

    def __init__(self, command: str, arguments: Sequence[str]) -> None:
        self.command, self.arguments = command, ConfigArguments(arguments)
        self._sets_model = any(option.startswith("--model") for option in self.arguments.options)
        start = self.arguments.start if command == "fit" else None
        self.start = None if start is None else load(str(start))
        super().__init__(
            Model,
            CorpusDataModule,
            subclass_mode_model=True,
            subclass_mode_data=True,
            save_config_callback=None,
            seed_everything_default=0,
            parser_class=ConfigParser,
            parser_kwargs={"prog": f"zoo {command}"},
            run=False,
            auto_configure_optimizers=False,
            load_from_checkpoint_support=False,
        )

    def add_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        add = parser.add_argument
        add("--output", type=str | None, help="The model folder, or else lightning_logs/version_N.")
        add("--overwrite", action="store_true", help="Replace the model in --output.")
        add("--resume", action="store_true", help="Carry on the training in --output.")
        add("--finish", type=float, default=0.0, help="The share of the epochs to add on all rows.")
        add("--start", type=str | None, help="A trained model to fine-tune. It needs no --config.")
        add("--card", type=dict[str, str | list[str]], default={}, help="Facts for the model card.")
        parser.add_method_arguments(Trainer, self.command, skip={*self.subcommands()[self.command]})

    def parse_arguments(self, parser: LightningArgumentParser, args: Any) -> None:
        if self.start is not None:
            cls, kind = type(self.start), stock_kind(type(self.start))
            self.arguments.use_language(getattr(self.start, "generated_language", ""))
            self.arguments.use_model(f"{cls.__module__}.{cls.__qualname__}", kind and kind.config)
        elif (
            self.arguments.settings.keys() & {"data", "model"} == {"data"} and not self._sets_model
        ):
            raise ZooError("The config has no model. One such as nas-table is for zoo search.")
        self.config = parser.parse_args(self.arguments.expanded())
        if self.start is not None:  # the model keeps each setting that the user does not give
            self.config.model = parser.parse_args(self.arguments.expanded(), defaults=False).model
            if self.config.model.class_path.rpartition(".")[2] != cls.__name__:
                raise ZooError(f"--start is a {cls.__name__}, so --model cannot be another class.")

    def instantiate_classes(self) -> None:
        """Makes no Trainer, since each phase of training has its own."""
        settings, seed = self.config.clone(), self.config.seed_everything
        if settings.get("data.init_args.seed") == 0 and seed:
            self.config.data.init_args.seed = settings.data.init_args.seed = seed
        is_new = self.command == "fit" and self.start is None
        if not is_new:
            del settings["model"]
        self.config_init = self.parser.instantiate(settings)
        self.datamodule = self.config_init.data
        if is_new:
            self.model = self.config_init.model
        elif self.start is not None:
            changes = self.config.model.as_dict().get("init_args", {})
            self.model = with_settings(self.start, ({"seed": seed} if seed else {}) | changes)
        elif (source := settings.ckpt_path or settings.output) is None:
            raise ZooError(f"zoo {self.command} needs a trained model: give --ckpt_path MODEL.")
        elif self._sets_model:
            raise ZooError(f"{source} brings its own settings, so --model options cannot apply.")
        else:
            self.model = load(str(source))


def _fit(cli: ZooCLI, arguments: Sequence[str]) -> str:
    settings = cli.config
    result = fit(
        cli.model,
        cli.datamodule,
        settings.output,
        finish=settings.finish,
        card=settings.card | {"command": command_line(["fit"], arguments)},
        overwrite=settings.overwrite,
        resume=settings.resume,
        ckpt_path=settings.ckpt_path,
        config=cli.parser.reusable(settings),
        inputs=cli.arguments.input_paths(settings),
        **cli.config_init.trainer,
    )
    return format_scores(result.scores)


def _apply(cli: ZooCLI) -> str:
    model, data, command = cli.model, cli.datamodule, cli.command
    options = dict(cli.config_init.trainer)
    options["logger"] = options["logger"] or False
    trainer = Trainer(**options)
    model.open_corpus(data)
    if command == "predict":
        batches = trainer.predict(model, datamodule=data, return_predictions=True) or []
        output = json_lines(result.to_dict() for batch in batches for result in batch)
    elif not data.size("test" if command == "test" else "validation"):
        raise ZooError(f"The data has no rows to {command} on.")
    else:
        if not model.holds_out(data.fingerprint):
            log.warning("This model may have been trained on these rows. See its card's figures.")
        (scores,) = getattr(trainer, command)(model, datamodule=data, verbose=False)
        output = format_scores(scores)
    return output if trainer.is_global_zero else ""


def main(arguments: Sequence[str]) -> int:
    command, *rest = arguments
    if not rest:
        raise ZooError(f"Give a config, as in: zoo {command} --config mcnam-unimorph")
    try:
        with quiet_lightning():
            cli = ZooCLI(command, rest)
            with redirect_stdout(sys.stderr):  # where Lightning draws its progress bars
                output = _fit(cli, rest) if command == "fit" else _apply(cli)
    except (ValueError, MisconfigurationException) as error:
        *_, (frame, _) = walk_tb(error.__traceback__)
        if not frame.f_globals["__name__"].startswith(SETTING_CHECKERS):
            raise
        raise ZooError(plain_message(str(error))) from error
    if output:
        print(output)
    return 0
