"""What subnets and assembled parsers share as LightningModules: training and scoring."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from zoo.model import Model
from zoo.parser.interfaces import Pipeline, WordLevel
from zoo.parser.side_by_side import summed_loss
from zoo.runtime.hidden_units import HiddenUnits
from zoo.tasks import Rows, to_records
from zoo.tasks.corpus import Corpus
from zoo.tasks.parsing.results import Parse
from zoo.tasks.parsing.scores import LEVELS, Row, score

if TYPE_CHECKING:
    from zoo.parser.subnet import Subnet


class Sentences:
    """Rows that Lightning passes on whole, rather than searching them for tensors."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self.rows = list(rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, indices: Sequence[int]) -> "Sentences":
        return Sentences(self.rows[index] for index in indices)


class ParsingModel(Model):
    """Each subnet has its own loss, on simulated input, and no gradient passes between them.

    Its weights therefore do not depend on whether it is fitted alone or beside the others.
    """

    task = "parsing"
    word_level_class: ClassVar[type[WordLevel]]
    pipeline_class: ClassVar[type[Pipeline]]
    optimiser_class: ClassVar[type[torch.optim.AdamW]] = torch.optim.AdamW
    word_level: WordLevel

    def __init__(self) -> None:
        super().__init__()
        self._judged: list[tuple[Row, Row]] = []

    def subnets(self) -> list["Subnet"]:
        raise NotImplementedError

    @property
    def pipeline(self) -> Pipeline:
        return self.pipeline_class(self)

    def hidden_units(self) -> dict[str, list[HiddenUnits]]:
        return {own.part_name(): own.network.hidden_units() for own in self.subnets()}

    def restore(self) -> None:
        """Builds the network if the hyperparameters bring a vocabulary."""
        if self.hparams["vocabulary"] is not None:
            self.install(self.word_level_class(self.hparams["vocabulary"]))

    def install(self, word_level: WordLevel) -> None:
        self.word_level, self.hparams["vocabulary"] = word_level, word_level.vocabulary
        for subnet in self.subnets():
            subnet.build_seeded(word_level.vocabulary)

    def build_for(self, corpus: Corpus) -> None:
        if self.hparams["vocabulary"] is None:
            self.install(self.word_level_class.from_corpus(corpus, self.hparams))

    def encode(self, rows: Rows, split: str) -> Any:
        return Sentences(to_records(rows))

    def make_optimizer(self) -> torch.optim.Optimizer:
        groups = [
            {
                "params": subnet.own_parameters(),
                "lr": subnet.hparams["lr"],
                "weight_decay": subnet.hparams["weight_decay"],
            }
            for subnet in self.subnets()
        ]
        return self.optimiser_class(groups, betas=(0.9, 0.98), fused=self.can_fuse_optimizer)

    def training_step(self, batch: Sentences) -> Tensor:
        gold = self.word_level.encode(batch.rows)
        tasks = [
            (partial(subnet.loss, gold, subnet.noise(self.global_step)), subnet.own_parameters())
            for subnet in sorted(self.subnets(), key=lambda own: "roles" not in own.levels)
        ]  # the slowest first
        # Only the zoo's DataModules give every process the same batch.
        process = (0, 1) if self.corpus is None else (self.global_rank, self.trainer.world_size)
        loss = summed_loss([task for task in tasks if task[1]], self.device, *process)
        self.log("train_loss", loss, on_step=False, on_epoch=True, batch_size=1, sync_dist=True)
        return loss

    def configure_gradient_clipping(
        self,
        optimizer: torch.optim.Optimizer,
        gradient_clip_val: float | None = None,
        gradient_clip_algorithm: str | None = None,
    ) -> None:
        """Clips each subnet's gradient by itself, unless the Trainer has a limit of its own."""
        if gradient_clip_val is not None:
            self.clip_gradients(optimizer, gradient_clip_val, gradient_clip_algorithm)
            return
        # A user's fused optimiser unscales the gradients itself, after this hook.
        scaler = getattr(self.trainer.precision_plugin, "scaler", None)
        limit = scaler.get_scale() if scaler and optimizer.defaults.get("fused") else 1.0
        for subnet in self.subnets():
            torch.nn.utils.clip_grad_norm_(subnet.own_parameters(), limit)

    def on_fit_end(self) -> None:
        # Half precision halves the file. Rounding now makes the measured weights the stored ones.
        with torch.no_grad():
            for weight in self.parameters():
                weight.copy_(weight.half())

    def stored_weights(self) -> dict[str, Tensor]:
        return {
            name: own.half() if own.is_floating_point() and (own.half() == own).all() else own
            for name, own in self.state_dict().items()
        }

    def parse_rows(self, rows: Iterable[Row]) -> list[Parse]:
        """Where a level has no subnet, the rows' gold parses stand in for it."""
        with self.inferring():
            checked = [self._refused(row["words"]) or row for row in rows]
            parses = iter(
                self.pipeline.parse([own for own in checked if not isinstance(own, Parse)])
            )
        return [own if isinstance(own, Parse) else next(parses) for own in checked]

    def _refused(self, words: list[str] | None) -> Parse | None:
        if words is None:
            return Parse.refused([], "An input must be a string or a list of strings.")
        problem = self.word_level.refusal(words)
        return Parse.refused(words, problem) if problem else None

    def _levels(self) -> list[str]:
        return [level for level in LEVELS if any(level in own.levels for own in self.subnets())]

    def evaluate(self, rows: Rows) -> dict[str, float]:
        golds = to_records(rows)
        return score((parse.to_dict() for parse in self.parse_rows(golds)), golds, self._levels())

    def validation_step(self, batch: Sentences) -> None:
        parses = (parse.to_dict() for parse in self.parse_rows(batch.rows))
        self._judged += zip(parses, batch.rows, strict=True)

    def test_step(self, batch: Sentences) -> None:
        self.validation_step(batch)

    def predict_step(self, batch: Sentences | list[str]) -> list[Parse]:
        return self.parse_rows(batch.rows) if isinstance(batch, Sentences) else self.predict(batch)

    def log_scores(self, split: str) -> None:
        if self._judged:
            parses, golds = zip(*self._judged, strict=True)
            for name, value in score(parses, golds, self._levels()).items():
                self.log(f"{split}_{name}", float(value), prog_bar=name in ("accuracy", "role_f1"))
            self._judged = []


def dropout(values: Tensor, rate: float, rng: np.random.Generator | None) -> Tensor:
    """Draws from the subnet's own generator, so that its neighbours do not matter."""
    if rng is None or not rate:
        return values
    kept = torch.as_tensor(rng.integers(0, 256, values.shape, np.uint8) >= round(rate * 256))
    return values * kept.to(values).div_(1 - rate)
