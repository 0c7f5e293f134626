"""The Trainer of each phase of the recipe, and the callbacks that it gains."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pytorch_lightning import LightningModule, Trainer
from pytorch_lightning.callbacks import Checkpoint, EarlyStopping, ProgressBar
from pytorch_lightning.loggers import CSVLogger

from datamodules.base import CorpusDataModule
from zoo.model import Model
from zoo.training.progress import EpochBar
from zoo.training.run_folder import RunFolder

SECONDS_BETWEEN_SAVES = 2.0


class ResumePoint(Checkpoint):
    """Keeps one checkpoint of the last whole epoch, and replaces it in one step."""

    def __init__(self, folder: RunFolder, run: dict[str, Any], card: dict[str, Any]) -> None:
        self.folder, self.run, self.card = folder, run, card
        self.path = folder.checkpoint(run["phase"])
        self._saved_at, self._first = -float("inf"), b""

    def on_fit_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        assert isinstance(pl_module, Model)
        pl_module.card = self.card

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        # This one is written only if the run is stopped in its first epoch. After a mistake
        # there, the user should be able to try again without --overwrite.
        if trainer.ckpt_path is None and trainer.world_size == 1:
            with TemporaryDirectory() as scratch:
                trainer.save_checkpoint(path := Path(scratch, "first.ckpt"), weights_only=False)
                self._first = path.read_bytes()

    def on_exception(
        self, trainer: Trainer, pl_module: LightningModule, exception: BaseException
    ) -> None:
        if self._first and not isinstance(exception, Exception):
            with self.folder.writing(self.path) as partial:
                partial.write_bytes(self._first)

    def on_save_checkpoint(
        self, trainer: Trainer, pl_module: LightningModule, checkpoint: dict[str, Any]
    ) -> None:
        checkpoint["run"] = self.run

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        is_last = trainer.should_stop or trainer.current_epoch + 1 == trainer.max_epochs
        is_last = is_last or trainer.global_step == trainer.max_steps
        is_due = time.monotonic() - self._saved_at > SECONDS_BETWEEN_SAVES
        if trainer.strategy.broadcast(is_last or is_due):
            with self.folder.writing(self.path) as partial:
                trainer.save_checkpoint(partial, weights_only=False)
            self._saved_at, self._first = time.monotonic(), b""


class StayStopped(EarlyStopping):
    """Early stopping that still holds when the stopped run is resumed."""

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        trainer.should_stop = self.wait_count >= self.patience


def make_trainer(
    options: dict[str, Any], model: Model, data: CorpusDataModule, resume_point: ResumePoint
) -> Trainer:
    """Adds early stopping, a progress bar, checkpoints and logs, where the options have none."""
    options = {"enable_model_summary": False, "num_sanity_val_steps": 0} | options
    given = options.pop("callbacks", [])
    callbacks = list(given) if isinstance(given, list) else [given]

    def has(kind: type) -> bool:
        return any(isinstance(callback, kind) for callback in callbacks)

    if not data.size("validation"):
        callbacks = [callback for callback in callbacks if not getattr(callback, "monitor", None)]
        options["limit_val_batches"] = 0
    elif model.monitor and not has(EarlyStopping):
        patience = max(10, options["max_epochs"] // 3)
        callbacks.append(StayStopped(model.monitor, patience=patience, mode="max", strict=False))
    if options.get("enable_progress_bar", True) and not has(ProgressBar):
        callbacks.append(EpochBar(f"{'All ' * data.all_rows}{data.size('train'):,} rows"))
    if options.get("enable_checkpointing", True):
        callbacks.append(resume_point)
    if options.get("logger", True) is True:
        options["logger"] = CSVLogger(resume_point.folder.records, name=resume_point.run["phase"])
    return Trainer(callbacks=callbacks, **options)
