"""Shows how far training has come, on standard error."""

import sys
from typing import Any

from pytorch_lightning import LightningModule, Trainer
from pytorch_lightning.callbacks import ProgressBar
from tqdm import tqdm


class EpochBar(ProgressBar):
    """One bar for the whole fit. Epochs here last a moment, so a bar for each would flicker."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self._title, self._is_shown = title, True

    def disable(self) -> None:
        self._is_shown = False

    def enable(self) -> None:
        self._is_shown = True

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._bar = tqdm(
            desc=self._title,
            initial=trainer.current_epoch,
            total=trainer.max_epochs if (trainer.max_epochs or 0) > 0 else None,
            bar_format="{l_bar}{bar}| epoch {n:.0f}/{total_fmt} [{elapsed}<{remaining}{postfix}]",
            mininterval=0.2 if sys.stderr.isatty() else 10,
            file=sys.stderr,
            disable=not self._is_shown,
        )

    def on_train_batch_end(
        self, trainer: Trainer, pl_module: LightningModule, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        epochs = trainer.current_epoch + (batch_idx + 1) / trainer.num_training_batches
        self._bar.update(epochs - self._bar.n)

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._bar.set_postfix(trainer.progress_bar_metrics, refresh=False)

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._bar.close()
