"""The full recipe: train on the split, measure, calibrate, finish on all rows, and save."""

import logging
import math
import shlex
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from pytorch_lightning import Trainer

from datamodules.base import CorpusDataModule
from zoo.configs import read_config
from zoo.io.errors import ZooError
from zoo.model import Model
from zoo.pretrained.card import further_card, passed_on
from zoo.pretrained.folder import given_card
from zoo.registry import stock_kind
from zoo.runtime.threads import one_core_each
from zoo.tasks import Rows, count_rows
from zoo.training import fine_tuning
from zoo.training.callbacks import ResumePoint, make_trainer
from zoo.training.quiet import quiet_lightning
from zoo.training.resuming import find_resume_point, identify
from zoo.training.run_folder import ALL_ROWS, SPLIT, RunFolder

log = logging.getLogger(__name__)

PathName = str | PathLike[str]


class FitResult(NamedTuple):
    """`scores` come from the test rows. After fine-tuning, they also say what was kept."""

    folder: Path | None
    scores: dict[str, float]


def fit(
    model: Model,
    data: CorpusDataModule,
    output: PathName | None = None,
    *,
    finish: float | None = None,
    card: Mapping[str, Any] | None = None,
    overwrite: bool = False,
    resume: bool = False,
    ckpt_path: PathName | None = None,
    config: str | None = None,
    inputs: Iterable[PathName] = (),
    **trainer: Any,
) -> FitResult:
    """Trains the model in place, and writes its folder with a card. This is what `zoo fit` runs.

    Args:
        model: A new model, or a trained one to fine-tune.
        data: One of the zoo's DataModules.
        output: The model folder. By default it is a new `lightning_logs/version_N`.
        finish: After measuring, training goes on over all rows for this share of the epochs.
            The default is that of the model's bundled config, and 0 keeps the measured weights.
        card: Facts for the model card, such as `license`, `credit` and `summary`.
        overwrite: Replace the model in `output`.
        resume: Carry on from the last checkpoint in `output`. Make or load the model anew for this.
        ckpt_path: Carry on from this checkpoint of an earlier `fit`.
        config: The text of a config, to keep beside the logs.
        inputs: Other files than the data's, which the run must not replace.
        trainer: Arguments of Lightning's Trainer. By default it uses the CPU, and the number of
            epochs follows from the size of the data.
    """
    usual = read_config(kind.config) if (kind := stock_kind(type(model))) else {}
    finish = usual.get("finish", 0) if finish is None else finish
    card = passed_on([usual.get("card", {})], ("citation", "limits")) | given_card(card or {})
    options: dict[str, Any] = {"accelerator": "cpu", "devices": 1}
    options |= {name: value for name, value in trainer.items() if value is not None}
    with quiet_lightning(), one_core_each():
        if options.get("fast_dev_run"):
            options["logger"] = False
            Trainer(**options).fit(model, datamodule=data)
            return FitResult(None, {})
        protected = [*inputs, *data.input_files, *data.origin.files]
        with RunFolder(output, overwrite, resume, protected) as folder:
            try:
                run = _Run(model, data, folder, options, card)
                checkpoints = folder.checkpoints() if resume else []
                return run.complete(finish, checkpoints, ckpt_path, config)
            except (KeyboardInterrupt, SystemExit) as stop:
                log.warning(
                    "Stopped before the model was saved. To carry on, run the same command with "
                    "--resume --output %s%s",
                    shlex.quote(str(folder.path)),
                    ", and without --overwrite" * overwrite,
                )
                if isinstance(stop, SystemExit) and not stop.code:  # Lightning's, on SIGTERM
                    raise SystemExit(143) from None
                raise
            finally:
                # From here on the model is like a loaded one, so a further fit is a fine-tuning.
                data.all_rows, model.prepared_for = False, None


class _Run:
    def __init__(
        self,
        model: Model,
        data: CorpusDataModule,
        folder: RunFolder,
        options: dict[str, Any],
        card: dict[str, Any],
    ) -> None:
        self.model, self.data, self.folder, self.options = model, data, folder, options
        model.open_corpus(data)
        self.is_fine_tuning = model.is_trained
        self.test_rows, self.held_out = self._unseen("test"), self._unseen("validation", "test")
        self.card, self.before, start = data.card | card, {}, None
        if self.is_fine_tuning:
            start = fine_tuning.digest(model)
            self.before = fine_tuning.scores_before(model, self.test_rows)
            if not model.holds_out(data.fingerprint) and model.unseen(data.rows("test")) is None:
                self.card["overlap_unknown"] = True
            self.card = further_card(model.card, self.card)
        self.card["data"] = data.describe()
        if count_rows(self.test_rows or {}) == data.size("test"):
            self.card["split"] = data.fingerprint  # which says that these test rows are held out
        model.build_vocabulary(data)  # before the Trainer, whose spawned processes return weights
        self.identity = identify(model, data, start)
        given = options.get("max_epochs")
        self.epochs: int = model.suggested_epochs(data) if given is None else given
        if self.epochs < 0 and options.get("max_steps", -1) < 0:
            raise ZooError(
                "Training needs an end: set --trainer.max_epochs or --trainer.max_steps."
            )

    def complete(
        self, finish: float, checkpoints: list[Path], given: PathName | None, config: str | None
    ) -> FitResult:
        model, data = self.model, self.data
        start, phase, card = find_resume_point(
            checkpoints, given, self.identity, self.epochs, finish > 0
        )
        self.card = card | self.card
        self.folder.begin(config, phase, is_fresh=start is None)
        if phase == SPLIT:
            trainer = self._train(SPLIT, self.epochs, start)
            self._measure(may_calibrate=finish > 0)
            start = None
        if finish > 0 and data.size("validation", "test") and data.may_train_on_all:
            data.all_rows = self.card["all_rows"] = True
            model.build_vocabulary(data)
            trainer = self._train(ALL_ROWS, math.ceil(finish * self.epochs), start)
        if not trainer.is_global_zero:
            return FitResult(self.folder.path, {})
        if self.is_fine_tuning:
            after = fine_tuning.scores_after(model, data.rows("train"))
            self.card["fine_tuning"] = _rounded(self.before | after)
            log.info("The learned_ score comes from training rows, so it is no test.")
        model.card, model.is_trained = self.card, True
        self.folder.save_model(model.eval())
        log.info("Saved the model in %s", self.folder.path)
        scores = self.card.get("metrics", {}) | self.card.get("fine_tuning", {})
        return FitResult(self.folder.path, scores)

    def _unseen(self, *splits: str) -> Rows | None:
        """A trained model may have seen rows that are now held out, and is not scored on those."""
        model, rows = self.model, self.data.rows(*splits)
        if not model.is_trained or model.holds_out(self.data.fingerprint):
            return rows
        return model.unseen(rows) or (None if self.data.may_train_on_all else rows)

    def _train(self, phase: str, epochs: int, start: Path | None) -> Trainer:
        run = {"phase": phase, "epochs": self.epochs, "identity": self.identity}
        resume_point = ResumePoint(self.folder, run, self.card)
        options = self.options | {"max_epochs": epochs}
        trainer = make_trainer(options, self.model, self.data, resume_point)
        trainer.fit(self.model, datamodule=self.data, ckpt_path=start, weights_only=True)
        return trainer

    def _measure(self, may_calibrate: bool) -> None:
        count = count_rows(self.test_rows or {})
        if count < self.data.size("test"):
            if count:
                log.info("Scoring the %d test rows that the first model had not seen.", count)
            else:
                log.info("No test scores: the first model may have seen these test rows.")
        if self.test_rows and self.held_out and count:
            self.card["metrics"] = _rounded(self.model.evaluate(self.test_rows))
            if may_calibrate:  # the test rows have done their job
                self.model.calibrate(self.held_out)


def _rounded(scores: Mapping[str, float]) -> dict[str, float]:
    return {name: round(value, 4) for name, value in scores.items()}
