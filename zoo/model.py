"""The LightningModule that every model of the zoo is."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Protocol

import numpy as np
import torch
from pytorch_lightning import LightningModule
from pytorch_lightning.utilities import rank_zero_only

from zoo.cores import Job, Result, map_on_cores, one_core_each
from zoo.errors import ZooError, at_most
from zoo.garbage import reuse_large_blocks
from zoo.hidden import HiddenUnits
from zoo.pretrained import folder
from zoo.pretrained.card import further_card, render_card

Rows = Mapping[str, Sequence[Any]]  # plain rows, column by column
MAX_UNITS = 4096  # in any one layer


class Corpus(Protocol):
    """What a model asks of a DataModule. Only plain data crosses this line."""

    def rows(self, split: str) -> Rows: ...
    def facts(self) -> dict[str, Any]: ...
    def follow(self, facts: Mapping[str, Any]) -> None: ...
    def describe(self) -> str: ...
    def use_encoder(self, encode: Callable[[Rows, str], Any]) -> None: ...


class Model(LightningModule):
    """A model builds its vocabulary from its DataModule when fitting starts.

    Its hyperparameters are plain JSON, and include `seed` and `vocabulary`. `card` holds the facts
    for its model card: data, licence, credit, metrics and command. `history` holds tables of how
    it came about, each a list of rows.
    """

    kind: ClassVar[str]  # its key in zoo.pretrained.loading.KINDS
    task: ClassVar[str]
    monitor: ClassVar[str | None] = None  # the score that early stopping watches

    def __init__(self) -> None:
        super().__init__()
        reuse_large_blocks()
        self.card: dict[str, Any] = {}
        self.history: dict[str, list[dict[str, Any]]] = {}

    def introduce(self, corpus: Corpus) -> None:
        """Tells the corpus what it must know of a trained model, before it reads its data."""

    def adopt(self, corpus: Corpus) -> None:
        """Builds or extends the vocabulary, and the network with it, for the training rows."""
        raise NotImplementedError

    def grow(self, corpus: Corpus) -> None:
        """Makes room in a trained model for what is new in the training rows, before `fit`."""

    def holds_out(self, fingerprint: str) -> bool:
        """Whether its training held out the validation and test rows of this corpus."""
        is_fresh = not (self.card.get("all_rows") or self.card.get("overlap_unknown"))
        return is_fresh and self.card.get("split") == fingerprint

    def unseen(self, rows: Rows) -> Rows | None:
        """Those of the rows that it was not trained on, if it can tell."""
        return None

    def encode(self, rows: Rows, split: str) -> Any:
        """The rows as an object with a length, which gives a batch for a list of indices."""
        raise NotImplementedError

    def suggested_epochs(self, corpus: Corpus) -> int:
        raise NotImplementedError

    def predict(self, inputs: Iterable[Any]) -> list[Any]:
        raise NotImplementedError

    def evaluate(self, rows: Rows) -> dict[str, float]:
        raise NotImplementedError

    def hidden_units(self) -> dict[str, list[HiddenUnits]]:
        """By the name of their module, subnet or layer."""
        raise NotImplementedError

    def calibrate(self, rows: Rows) -> None:
        """Fits the model's probabilities to held-out rows, if it has anything to fit."""

    @property
    def corpus(self) -> Corpus | None:
        return getattr(self.trainer, "datamodule", None)

    def setup(self, stage: str) -> None:
        if self.corpus is not None:
            self.introduce(self.corpus)
            if stage == "fit":
                self.adopt(self.corpus)
            self.corpus.use_encoder(self.encode)
        if stage == "fit":
            self.train()
            data = {} if self.corpus is None else {"data": self.corpus.describe()}
            self.card = further_card(self.card, data)

    def on_train_epoch_start(self) -> None:
        # An epoch's noise follows from the seed and the epoch, so a resumed run repeats it.
        # All processes draw the same, for whole batches, so that their number makes no difference.
        entropy = [self.hparams["seed"], self.current_epoch, 0]
        torch.manual_seed(np.random.SeedSequence(entropy).generate_state(1)[0])

    def log_scores(self, split: str) -> None:
        """Logs what the validation or test steps have gathered, and forgets it."""
        raise NotImplementedError

    def on_validation_epoch_end(self) -> None:
        self.log_scores("val")

    def on_test_epoch_end(self) -> None:
        self.log_scores("test")

    def schedule_lr(self) -> None:
        """Warms `lr` up, holds it, and lowers it to 0. Resuming needs no state but the step."""
        progress = (self.global_step + 0.5) / self.trainer.estimated_stepping_batches
        share = max(0, min(progress / 0.05, 1, (1 - progress) / 0.7))
        for group in self.trainer.optimizers[0].param_groups:
            group["lr"] = share * (group.get("peak_lr") or self.hparams["lr"])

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

    @contextmanager
    def inferring(self) -> Iterator[None]:
        self._require_vocabulary()
        was_training = self.training
        if was_training:
            self.eval()
        try:
            with (
                one_core_each(),
                torch.inference_mode(),
                torch.autocast(self.device.type, enabled=False),
            ):
                yield
        finally:
            if was_training:
                self.train()

    def infer_each(self, work: Callable[[Job], Result], batches: Iterable[Job]) -> list[Result]:
        """The batches share the cores."""

        def run(batch: Job) -> Result:
            with self.inferring():
                return work(batch)

        with self.inferring():
            own = list(batches)
            return (
                map_on_cores(run, own)
                if own[1:] and self.device.type == "cpu"
                else [*map(work, own)]
            )

    def _require_vocabulary(self) -> None:
        if self.hparams["vocabulary"] is None:
            raise ZooError("This model has no vocabulary yet: fit it to a DataModule first.")

    def description(self) -> dict[str, Any]:
        """Everything but the weights: the content of config.json."""
        self._require_vocabulary()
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
        checkpoint["zoo"] = self.description()

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.history = checkpoint.get("zoo", {}).get("history", {})

    def _files(self, name: str) -> dict[str, bytes]:
        description = self.description()
        outputs = list(map(str, self.predict(self.card.get("examples", []))))
        card = render_card(name, description, outputs)
        return folder.serialise(description, self.stored_weights(), card)

    @rank_zero_only
    def save_pretrained(self, directory: str | PathLike[str]) -> None:
        """Writes a folder that `load` opens. A model already there is replaced, all or nothing."""
        path = Path(directory).expanduser()
        folder.write(path, self._files(self.card.get("name") or path.resolve().name))

    @rank_zero_only
    def push_to_hub(self, repo_id: str, *, private: bool = True, token: str | None = None) -> str:
        """Uploads the model folder, and returns the commit. `private` applies to a new repo."""
        from zoo.pretrained.hub import upload

        if repo_id.count("/") != 1:
            raise ZooError(f"A repo is named owner/repo, not {repo_id!r}.")
        return upload(self._files(repo_id), repo_id, private, token)

    def take_weights(self, learned: Mapping[str, torch.Tensor]) -> None:
        """Of a network that has since grown at the ends of its tables."""
        for name, tensor in self.state_dict().items():
            if name in learned:
                shared = tuple(map(slice, map(min, tensor.shape, learned[name].shape)))
                tensor[shared] = learned[name][shared].to(tensor)

    def stored_weights(self) -> dict[str, torch.Tensor]:
        return self.state_dict()
