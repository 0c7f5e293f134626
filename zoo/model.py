"""The LightningModule that every model of the zoo is."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from pytorch_lightning import LightningModule
from pytorch_lightning.utilities import rank_zero_only
from pytorch_lightning.utilities.model_helpers import is_overridden

from zoo.io.errors import ZooError, at_most
from zoo.pretrained import folder
from zoo.pretrained.card import further_card, render_card
from zoo.registry import default_kind
from zoo.runtime.hidden_units import MAX_UNITS, HiddenUnits
from zoo.runtime.memory import reuse_large_blocks
from zoo.runtime.schedule import WarmHoldDecay
from zoo.runtime.threads import Job, Result, map_on_cores, one_core_each
from zoo.tasks import Rows, check_columns, to_columns
from zoo.tasks.corpus import Corpus, TrainingRows, global_seed, is_corpus


class Model(LightningModule):
    """A model builds its vocabulary, and its network with it, from its data when fitting starts.

    Its hyperparameters are plain JSON, and include `seed` and `vocabulary`. `card` holds the facts
    for its model card: data, licence, credit, metrics and command. `history` holds tables of how
    it came about, each a list of rows.
    """

    kind: ClassVar[str]  # the name under which it is stored; see zoo.registry
    task: ClassVar[str]
    monitor: ClassVar[str | None] = None  # the score that early stopping watches

    def __init_subclass__(cls) -> None:
        # With its parent's kind, a saved subclass would load as its parent.
        if "kind" not in vars(cls):
            cls.kind = default_kind(cls)

    def __init__(self) -> None:
        super().__init__()
        reuse_large_blocks()
        self.card: dict[str, Any] = {}
        self.history: dict[str, list[dict[str, Any]]] = {}
        self.is_trained = False
        self.saved_in: Path | None = None  # its folder, where the card may have been edited
        self.prepared_for: str | None = None  # the fingerprint of the corpus that it is learning

    # What each family of models supplies.

    def build_for(self, corpus: Corpus) -> None:
        """Builds the vocabulary and the network. It runs before each fit, and keeps what exists."""
        raise NotImplementedError

    def prepare_fine_tuning(self, corpus: Corpus) -> None:
        """Readies a trained model to learn another corpus, and to keep what it knows."""

    def kept_scores(self) -> dict[str, float]:
        """Measures how much a fine-tuned model has kept of what it knew. Names start `kept_`."""
        return {}

    def data_facts(self) -> dict[str, Any]:
        """Returns what a reader must know of a built model, such as the kinds of its columns."""
        return {}

    def encode(self, rows: Rows, split: str) -> Any:
        """Returns an object with a length, which gives a batch for a list of indices."""
        raise NotImplementedError

    def make_optimizer(self) -> torch.optim.Optimizer:
        """Returns the optimiser, set to its peak learning rates."""
        raise NotImplementedError

    def suggested_epochs(self, corpus: Corpus) -> int:
        raise NotImplementedError

    def predict(self, inputs: Iterable[Any]) -> list[Any]:
        """Returns one result for each input, in order."""
        raise NotImplementedError

    def evaluate(self, rows: Rows) -> dict[str, float]:
        """Scores the model on labelled rows."""
        raise NotImplementedError

    def log_scores(self, split: str) -> None:
        """Logs what the validation or test steps have gathered, and forgets it."""
        raise NotImplementedError

    def calibrate(self, rows: Rows) -> None:
        """Fits the model's probabilities to held-out rows, if it has anything to fit."""

    def unseen(self, rows: Rows) -> Rows | None:
        """Returns those of the rows that the model was not trained on, if it can tell."""
        return None

    def hidden_units(self) -> dict[str, list[HiddenUnits]]:
        """Returns the hidden units by the name of their module, subnet or layer."""
        raise NotImplementedError

    def use_seed(self, seed: int) -> None:
        """Takes the seed of `seed_everything`. A model with parts passes it on to them."""
        self.hparams["seed"] = seed

    # Training.

    @property
    def corpus(self) -> Corpus | None:
        data: Any = getattr(self.trainer, "datamodule", None)
        return data if is_corpus(data) else None

    def open_corpus(self, corpus: Corpus) -> None:
        """Has the corpus read as this model needs it, and refuses one for another task."""
        corpus.use_facts(self.data_facts())
        check_columns(self.task, corpus.rows(), "The data")

    def build_vocabulary(self, data: Any, facts: Mapping[str, Any] | None = None) -> None:
        """Prepares the model for its training data. A fit on one of our DataModules does so itself.

        Args:
            data: A DataModule, a `datasets.Dataset`, a DataFrame, columns, or a dict for each row.
            facts: With plain rows, what the DataModule's `facts()` would give, if there are any.
        """
        corpus = data if is_corpus(data) else TrainingRows(data, facts)
        if not self.hparams["seed"] and (seed := global_seed()):
            self.use_seed(seed)
        self.open_corpus(corpus)
        if self.is_trained and corpus.fingerprint != self.prepared_for:
            self.prepare_fine_tuning(corpus)
        self.prepared_for = corpus.fingerprint
        self.build_for(corpus)

    def holds_out(self, fingerprint: str) -> bool:
        """Tells whether training held out the validation and test rows of this corpus."""
        is_fresh = not (self.card.get("all_rows") or self.card.get("overlap_unknown"))
        return is_fresh and self.card.get("split") == fingerprint

    def setup(self, stage: str) -> None:
        if (corpus := self.corpus) is not None:
            if stage == "fit":
                self.build_vocabulary(corpus)
            else:
                self.open_corpus(corpus)
            corpus.use_encoder(self.encode)
        elif not is_overridden("on_before_batch_transfer", self):
            # Set only here, because Lightning warns of this hook when there is a DataModule.
            vars(self)["on_before_batch_transfer"] = self._encode_batch
        self.require_vocabulary()
        if stage == "fit":
            self.train()
            data = {} if corpus is None else {"data": corpus.describe()}
            self.card = further_card(self.card, data)

    def teardown(self, stage: str) -> None:
        self.is_trained |= stage == "fit"
        vars(self).pop("on_before_batch_transfer", None)

    def _encode_batch(self, batch: Any, dataloader_idx: int) -> Any:
        """Encodes the plain rows that a user's own DataLoader yields."""
        if isinstance(batch, list) and batch and isinstance(batch[0], Mapping):
            batch = to_columns(batch)
        if not isinstance(batch, Mapping):
            return batch
        # torch's default collation turns a column of lists on its side.
        if any(
            isinstance(cells[0], tuple | torch.Tensor) for cells in batch.values() if len(cells)
        ):
            raise ZooError("A batch must hold plain rows: give the DataLoader collate_fn=list.")
        if self.trainer.training and self.is_trained and self.prepared_for is None:
            raise ZooError(
                "Call model.build_vocabulary(rows) first, so that the model has room for the new "
                "rows and keeps what it knows."
            )
        split = "train" if self.trainer.training else "test"
        examples = self.encode(batch, "predict" if self.trainer.predicting else split)
        return examples[list(range(len(examples)))]

    @property
    def can_fuse_optimizer(self) -> bool:
        """Lightning neither clips nor unscales for a fused optimiser under mixed precision."""
        return "mixed" not in self.trainer.precision and self.device.type in ("cpu", "cuda")

    def configure_optimizers(self) -> Any:
        optimizer = self.make_optimizer()
        scheduler = WarmHoldDecay(optimizer, self.trainer.estimated_stepping_batches)
        return [optimizer], [{"scheduler": scheduler, "interval": "step"}]

    def on_train_start(self) -> None:
        for config in self.trainer.lr_scheduler_configs:
            if isinstance(config.scheduler, WarmHoldDecay):
                config.scheduler.move_to(self.global_step, self.trainer.estimated_stepping_batches)

    def on_train_epoch_start(self) -> None:
        # An epoch's noise follows from the seed and the epoch, so a resumed run repeats it.
        # All processes draw the same, for whole batches, so that their number makes no difference.
        entropy = [self.hparams["seed"], self.current_epoch, 0]
        self.epoch_seed = int(np.random.SeedSequence(entropy).generate_state(1)[0])

    def on_validation_epoch_end(self) -> None:
        self.log_scores("val")

    def on_test_epoch_end(self) -> None:
        self.log_scores("test")

    def require(self, positive: Sequence[str] = (), shares: Sequence[str] = ()) -> None:
        """Refuses hyperparameters that are out of range."""
        for name in positive:
            if not self.hparams[name] > 0:
                raise ZooError(f"{name} must be above 0, not {self.hparams[name]}.")
            at_most(MAX_UNITS, self.hparams[name] * (name != "lr"), name)
        for name in shares:
            if not 0 <= self.hparams[name] < 1:
                raise ZooError(f"{name} must be from 0 to under 1, not {self.hparams[name]}.")
        if self.hparams["seed"] < 0:
            raise ZooError(f"seed must be 0 or more, not {self.hparams['seed']}.")

    # Predicting.

    @contextmanager
    def inferring(self) -> Iterator[None]:
        self.require_vocabulary()
        was_training = self.training
        if was_training:
            self.eval()
        try:
            # Even a disabled autocast would cost a stream a tenth of its time.
            is_mixed = torch.is_autocast_enabled(device := self.device.type)
            precision = torch.autocast(device, enabled=False) if is_mixed else nullcontext()
            with one_core_each(), torch.inference_mode(), precision:
                yield
        finally:
            if was_training:
                self.train()

    def infer_each(self, work: Callable[[Job], Result], batches: Iterable[Job]) -> list[Result]:
        """Runs `work` on each batch without gradients. The batches share the cores."""

        def run(batch: Job) -> Result:
            with self.inferring():
                return work(batch)

        with self.inferring():
            jobs = list(batches)
            is_worth_sharing = len(jobs) > 1 and self.device.type == "cpu"
            return map_on_cores(run, jobs) if is_worth_sharing else list(map(work, jobs))

    def require_vocabulary(self) -> None:
        if self.hparams["vocabulary"] is None:
            raise ZooError(
                "This model has no vocabulary yet: fit it to one of the zoo's DataModules, or "
                "call model.build_vocabulary(rows) first."
            )

    # Saving.

    def description(self) -> dict[str, Any]:
        """Returns everything but the weights, which is the content of config.json."""
        self.require_vocabulary()
        return {
            "format_version": folder.FORMAT_VERSION,
            "kind": self.kind,
            "task": self.task,
            "parameters": sum(weight.numel() for weight in self.parameters()),
            "card": self.card,
            **({"history": self.history} if self.history else {}),
            "hyperparameters": dict(self.hparams),
        }

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["zoo"], checkpoint["corpus"] = self.description(), self.prepared_for

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.history = checkpoint.get("zoo", {}).get("history", {})
        self.is_trained, self.prepared_for = True, self.prepared_for or checkpoint.get("corpus")

    def folder_files(self, name: str) -> dict[str, bytes]:
        """Returns the content of the model folder. The card calls the model `name`."""
        description = self.description()
        outputs = list(map(str, self.predict(self.card.get("examples", []))))
        card = render_card(name, description, outputs)
        return folder.serialise(description, self.stored_weights(), card)

    @rank_zero_only
    def save_pretrained(self, directory: str | PathLike[str]) -> None:
        """Writes a folder that `load` opens. A model already there is replaced, all or nothing."""
        with folder.ModelFolder(directory) as output:
            output.save_model(self)

    @rank_zero_only
    def push_to_hub(
        self, repo_id: str, *, private: bool = True, token: str | None = None, force: bool = False
    ) -> str:
        """Uploads the model folder, with any edits to its card, and returns the commit.

        A public repo needs `private=False`. Only `force` replaces what was edited on the hub.
        """
        from zoo.io.hub import upload
        from zoo.pretrained.hub import MODEL, edited_card

        card = edited_card(self.saved_in, self.card)
        return upload(MODEL, self.folder_files(repo_id), card, repo_id, private, token, force)

    def copy_old_weights(self, learned: Mapping[str, torch.Tensor]) -> None:
        """Copies old weights into a network whose vocabulary has grown."""
        for name, tensor in self.state_dict().items():
            if name in learned:
                shared = tuple(map(slice, map(min, tensor.shape, learned[name].shape)))
                tensor[shared] = learned[name][shared].to(tensor)

    def stored_weights(self) -> dict[str, torch.Tensor]:
        return self.state_dict()
