"""What `zoo fit` does: train on the split, measure, finish on all rows, and save."""

import logging
import math
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import Any

from pytorch_lightning import Callback, Trainer
from pytorch_lightning.callbacks import EarlyStopping, ProgressBar
from pytorch_lightning.loggers import CSVLogger
from safetensors.torch import save

from zoo.io.errors import ZooError
from zoo.model import Model
from zoo.pretrained.card import further_card
from zoo.pretrained.loading import build, read_checkpoint
from zoo.tasks import Rows
from zoo.tasks.corpus import SPLITS
from zoo.training.callbacks import ResumePoint, StayStopped
from zoo.training.progress import EpochBar
from zoo.training.run_folder import ALL_ROWS, SPLIT, RunFolder

log = logging.getLogger(__name__)

_CHANGES = {"data": "other rows or another split", "start": "another --start"}


def _digest(model: Model) -> str:
    weights = {name: own.contiguous() for name, own in model.state_dict().items()}
    return sha256(save(weights)).hexdigest()


class Training:
    def __init__(
        self,
        model: Model,
        data: Any,
        make_trainer: Callable[..., Trainer],
        settings: Any,
        card: dict[str, Any],
        folder: RunFolder,
    ) -> None:
        self.model, self.data = model, data
        self.make_trainer, self.settings = make_trainer, settings
        self.folder = folder
        data.use_facts(model.data_facts())
        self.test_rows, self.held_out = (self._unseen(*own) for own in (["test"], SPLITS[1:]))
        self.card, start = data.card | card, None
        if model.hparams["vocabulary"] is not None:
            start = _digest(model)
            if not (self._has_its_split() or model.unseen(data.rows("test")) is not None):
                self.card["overlap_unknown"] = True
            self.card = further_card(model.card, self.card)
            model.build_vocabulary(data)
        self.card |= {"data": data.describe(), "split": data.fingerprint}
        # What must stay the same for a run to be resumed.
        self.identity = {f"model.{k}": v for k, v in model.hparams.items() if k != "vocabulary"}
        self.identity |= {
            "data": data.fingerprint,
            "data.batch_size": data.batch_size,
            "start": start,
        }
        self.epochs = settings.trainer.max_epochs
        if self.epochs is None:
            self.epochs = model.suggested_epochs(data)
        if self.epochs < 0 and settings.trainer.max_steps < 0:
            raise ZooError(
                "Training needs an end: set --trainer.max_epochs or --trainer.max_steps."
            )

    def run(self, config: str) -> dict[str, float]:
        """Returns the scores on the test rows. `config` is kept with the logs."""
        start, phase = self._starting_point()
        if self.settings.trainer.fast_dev_run:
            self.make_trainer(logger=False).fit(self.model, datamodule=self.data)
            return {}
        self.folder.begin(config, phase, is_fresh=start is None)
        if phase == SPLIT:
            trainer = self._fit(SPLIT, self.epochs, start)
            self._measure()
            start = None
        has_held_out = self.data.size("validation", "test") and self.data.may_train_on_all
        if self.settings.finish > 0 and has_held_out:
            self.data.all_rows = True
            self.card["all_rows"] = True
            trainer = self._fit(ALL_ROWS, math.ceil(self.settings.finish * self.epochs), start)
        if trainer.is_global_zero:
            self.model.card = self.card
            self.folder.save_model(self.model)
            log.info("Saved the model in %s", self.folder.path)
        return self.card.get("metrics", {})

    def _unseen(self, *splits: str) -> Rows | None:
        """Weights that come trained may have seen a share of this file that is now held out."""
        model, rows = self.model, self.data.rows(*splits)
        if model.hparams["vocabulary"] is None or self._has_its_split():
            return rows
        return model.unseen(rows) or (None if self.data.may_train_on_all else rows)

    def _has_its_split(self) -> bool:
        return self.model.holds_out(self.data.fingerprint)

    def _measure(self) -> None:
        count = len(next(iter(self.test_rows.values()))) if self.test_rows else 0
        if count < self.data.size("test"):
            del self.card["split"]
            if count:
                log.info("Scoring the %d test rows that the first model had not seen.", count)
            else:
                log.info("No scores: the first model may have seen these test rows.")
        if self.test_rows and self.held_out and count:
            scores = self.model.evaluate(self.test_rows)
            self.card["metrics"] = {name: round(value, 4) for name, value in scores.items()}
            if self.settings.finish > 0:  # the test rows have done their job
                self.model.calibrate(self.held_out)

    def _fit(self, phase: str, epochs: int, start: Path | None) -> Trainer:
        given = self.settings.trainer
        own = given.callbacks or []
        callbacks: list[Callback] = list(own) if isinstance(own, list) else [own]
        changes: dict[str, Any] = {}
        if not self.data.size("validation"):
            callbacks = [each for each in callbacks if not getattr(each, "monitor", None)]
            changes["limit_val_batches"] = 0
        elif self.model.monitor and not any(isinstance(c, EarlyStopping) for c in callbacks):
            patience = max(10, epochs // 3)
            callbacks.append(
                StayStopped(self.model.monitor, patience=patience, mode="max", strict=False)
            )
        has_bar = any(isinstance(each, ProgressBar) for each in callbacks)
        if given.enable_progress_bar is not False and not has_bar:
            callbacks.append(
                EpochBar(f"{'All ' * (phase == ALL_ROWS)}{self.data.size('train'):,} rows")
            )
        if given.enable_checkpointing is not False:
            run = {"phase": phase, "epochs": self.epochs, "identity": self.identity}
            callbacks.append(ResumePoint(self.folder, run, self.card))
        if given.logger in (None, True):
            changes["logger"] = CSVLogger(self.folder.records, name=phase)
        if given.enable_model_summary is None:
            changes["enable_model_summary"] = False
        if given.num_sanity_val_steps is None:
            changes["num_sanity_val_steps"] = 0
        if self.model.hparams["vocabulary"] is None:  # spawned processes send back only weights
            self.model.build_vocabulary(self.data)
        trainer = self.make_trainer(max_epochs=epochs, callbacks=callbacks, **changes)
        trainer.fit(self.model, datamodule=self.data, ckpt_path=start, weights_only=True)
        return trainer

    def _starting_point(self) -> tuple[Path | None, str]:
        """The checkpoint to resume from, if any, and its phase."""
        paths = self.folder.checkpoints() if self.settings.resume else []
        if self.settings.ckpt_path:
            # A longer run starts again from the split phase, whose checkpoint lies beside.
            given = Path(self.settings.ckpt_path)
            paths = [given, *filter(Path.exists, [given.with_name(f"{SPLIT}.ckpt")])]
        for path in paths:
            checkpoint = read_checkpoint(path)
            run = checkpoint.get("run")
            if run is None:
                raise ZooError(f"{path} was not written by zoo fit, which cannot resume from it.")
            for key, value in self.identity.items():
                if (old := run["identity"].get(key, value)) != value:
                    change = _CHANGES.get(key, f"{key} {old}")
                    raise ZooError(f"{path} was trained with {change}. Resume it as it began.")
            if run["phase"] == SPLIT:
                if 0 <= self.epochs <= checkpoint["epoch"]:
                    raise ZooError(f"{path} is already past {self.epochs} epochs.")
                return path, SPLIT
            if run["epochs"] == self.epochs and self.settings.finish > 0:
                self.model = build(checkpoint["zoo"], checkpoint["state_dict"], path)
                self.model.is_trained = False
                self.card = self.model.card | self.card
                return path, ALL_ROWS
        if paths:
            raise ZooError(f"{paths[0]} has seen all rows. Training longer needs {SPLIT}.ckpt.")
        return None, SPLIT
