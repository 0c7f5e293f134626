"""The callbacks that `zoo fit` adds to every run."""

import time
from typing import Any

from pytorch_lightning import LightningModule, Trainer
from pytorch_lightning.callbacks import Checkpoint, EarlyStopping

from zoo.model import Model
from zoo.training.run_folder import RunFolder

SECONDS_BETWEEN_SAVES = 2.0


class ResumePoint(Checkpoint):
    """Keeps one checkpoint of the last whole epoch, and replaces it in one step."""

    def __init__(self, folder: RunFolder, run: dict[str, Any], card: dict[str, Any]) -> None:
        self.folder, self.run, self.card = folder, run, card
        self._saved_at = -float("inf")

    def on_fit_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        assert isinstance(pl_module, Model)
        pl_module.card = self.card

    def on_save_checkpoint(
        self, trainer: Trainer, pl_module: LightningModule, checkpoint: dict[str, Any]
    ) -> None:
        checkpoint["run"] = self.run

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        is_last = trainer.should_stop or trainer.current_epoch + 1 == trainer.max_epochs
        is_due = time.monotonic() - self._saved_at > SECONDS_BETWEEN_SAVES
        if trainer.strategy.broadcast(
            is_last or is_due or trainer.global_step == trainer.max_steps
        ):
            with self.folder.writing(self.folder.checkpoint(self.run["phase"])) as partial:
                trainer.save_checkpoint(partial, weights_only=False)
            self._saved_at = time.monotonic()


class StayStopped(EarlyStopping):
    """Early stopping that still holds when the stopped run is resumed."""

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        trainer.should_stop = self.wait_count >= self.patience
