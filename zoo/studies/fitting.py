"""Fits a study's model, and leaves no files."""

from typing import Any

import torch
from pytorch_lightning import Callback, Trainer

from datamodules.base import CorpusDataModule
from zoo.training.progress import EpochBar
from zoo.training.quiet import quiet_lightning


def fit(
    model: Any, data: CorpusDataModule, epochs: int, device: str, title: str, *callbacks: Callback
) -> Any:
    with quiet_lightning():
        Trainer(
            accelerator=torch.device(device).type,
            devices=1,
            max_epochs=epochs,
            callbacks=[*callbacks, EpochBar(title)],
            logger=False,
            enable_checkpointing=False,
            enable_model_summary=False,
            limit_val_batches=0,
        ).fit(model, datamodule=data)
    return model.eval()
