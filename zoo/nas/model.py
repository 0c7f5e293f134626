"""A network built from a genome, as a LightningModule."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from zoo import load
from zoo.errors import ZooError, did_you_mean
from zoo.garbage import collector_paused
from zoo.model import Corpus, Model, Rows
from zoo.nas.encoding import Encoder, Examples, build_vocabulary, key
from zoo.nas.genome import Genome
from zoo.nas.metrics import LOSSES, as_logits, decide, losses, score
from zoo.nas.passes import outputs_of, training_outputs
from zoo.nas.stack import Shape, Stack, first_weights
from zoo.nas.training import BETAS

_ONE_ORIGIN = "Give either --model.start, a found net, or --model.genome."


@dataclass(slots=True)
class Judgement:
    """A row's class, and the probability of that class. `error` says why a row was refused."""

    label: Any
    probability: float | None
    error: str | None = None

    def to_dict(self) -> dict[str, Any]:
        result = {"label": self.label, "probability": self.probability}
        return result if self.error is None else {**result, "error": self.error}

    def __str__(self) -> str:
        return f"refused: {self.error}" if self.error else f"{self.label}\t{self.probability:.2f}"


class FoundNet(Model):
    """A classifier of table rows or patterns.

    Args:
        genome: Its `layers` and `links`, with its own `lr` and `weight_decay`.
        start: A found net to train further, in place of a genome and new weights.
        lr: The peak learning rate, as a share of the genome's.
        loss: cross-entropy or mse.
        tilt: From 0, which names the likeliest class, to 1, which favours rare classes most.
        seed: Seeds the weights.
        vocabulary: Built from the training data.
    """

    kind, task = "nas-net", "table"

    def __init__(
        self,
        genome: dict[str, Any] | None = None,
        start: str | None = None,
        lr: float = 0.3,
        loss: str = LOSSES[0],
        tilt: float = 0.0,
        seed: int = 0,
        vocabulary: dict[str, Any] | None = None,
    ) -> None:
        super().__init__()
        self.save_hyperparameters(logger=False)
        if genome is not None and start is not None:
            raise ZooError(_ONE_ORIGIN)
        if loss not in LOSSES:
            raise ZooError(f"loss must be {' or '.join(LOSSES)}, not {loss!r}.")
        self.require(positive=["lr"])
        origin = None if start is None else load(start)
        if origin is not None:
            if not isinstance(origin, FoundNet):
                raise ZooError(f"{start} is no found net.")
            self.hparams.update(
                {k: origin.hparams[k] for k in ("genome", "loss", "tilt", "vocabulary")}, start=None
            )
        self._judged: list[tuple[Tensor, Tensor]] = []
        if self.hparams["vocabulary"] is not None:
            self._build()
        if origin is not None:
            self.load_state_dict(origin.state_dict())
            self.card = origin.card

    def _build(self) -> None:
        if self.hparams["genome"] is None:
            raise ZooError(_ONE_ORIGIN)
        self.genome = Genome.from_dict(self.hparams["genome"])
        self.encoder = Encoder(self.hparams["vocabulary"])
        self.priors = np.array(self.hparams["vocabulary"]["priors"])
        shape = Shape(self.encoder.inputs, self.encoder.outputs, self.encoder.is_sequence)
        if self.genome.is_recurrent != shape.is_sequence:
            raise ZooError("A sequence needs a recurrent layer, and other data takes none.")
        self.stack = Stack([self.genome], shape)
        rng = np.random.default_rng(self.hparams["seed"])
        self.stack.set_weights([first_weights(self.genome, shape, rng)])

    def introduce(self, corpus: Corpus) -> None:
        if self.hparams["vocabulary"] is not None:
            kinds = {column["name"]: column["kind"] for column in self.encoder.columns}
            corpus.follow({"target": self.encoder.target, "columns": kinds})

    def adopt(self, corpus: Corpus) -> None:
        if self.hparams["vocabulary"] is None:
            self.hparams["vocabulary"] = build_vocabulary(corpus.rows("train"), corpus.facts())
            self._build()

    def suggested_epochs(self, corpus: Corpus) -> int:
        return int(np.clip(200_000 // len(next(iter(corpus.rows("train").values()))), 3, 100))

    def encode(self, rows: Rows, split: str) -> Examples:
        return self.encoder.labelled(rows)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), betas=BETAS, eps=1e-12, fused=True)

    def training_step(self, batch: Examples) -> Tensor:
        self.schedule_lr()
        self.stack.shrink(self.trainer.optimizers[0].param_groups[0]["lr"])
        return losses(
            training_outputs(self.stack, batch, self.hparams["seed"] << 32 | self.global_step),
            batch.labels,
            self.hparams["loss"],
        ).mean()

    def validation_step(self, batch: Examples) -> None:
        self._judged.append((outputs_of(self.stack, batch), batch.labels))

    def test_step(self, batch: Examples) -> None:
        self.validation_step(batch)

    def log_scores(self, split: str) -> None:
        if self._judged:
            outputs, labels = (torch.cat(own, -1) for own in zip(*self._judged, strict=True))
            for name, value in score(outputs, labels, self.priors, self.hparams["tilt"]).items():
                self.log(f"{split}_{name}", float(value), prog_bar=name == "mcc")
            self._judged = []

    def predict_step(self, batch: Examples) -> list[Judgement]:
        logits = as_logits(outputs_of(self.stack, batch.to(self.device)))[0].double()
        choices = decide(logits.numpy(force=True), self.priors, self.hparams["tilt"])
        chances = logits.softmax(0).numpy(force=True)[choices, np.arange(len(choices))].round(4)
        pairs = zip(choices.tolist(), chances.tolist(), strict=True)
        return [Judgement(self.encoder.classes[choice], chance) for choice, chance in pairs]

    @collector_paused()
    def predict(self, inputs: Iterable[Mapping[str, Any] | str]) -> list[Judgement]:
        """One result for each row. A net with a single column also takes its value alone."""
        if isinstance(inputs, str | Mapping):
            raise ZooError("predict takes a list of rows: predict([row]).")
        with self.inferring():
            is_frame = hasattr(inputs, "columns") and hasattr(inputs, "to_dict")
            rows = list(map(self._cells, inputs.to_dict("records") if is_frame else inputs))  # type: ignore[attr-defined]
            if not rows:
                return []
            names = [column["name"] for column in self.encoder.columns]
            cells = zip(
                *([None] * len(names) if isinstance(own, str) else own for own in rows), strict=True
            )
            examples, errors = self.encoder.encode(dict(zip(names, cells, strict=True)))
            results = self.predict_step(examples)
        for number, error in (
            errors | {n: own for n, own in enumerate(rows) if isinstance(own, str)}
        ).items():
            results[number] = Judgement(None, None, error)
        return results

    def _cells(self, row: Any) -> list[Any] | str:
        """Or why the row is refused."""
        names = [column["name"] for column in self.encoder.columns]
        if not isinstance(row, Mapping):
            return [row] if len(names) == 1 else f"A row is a dict with {', '.join(names[:20])}."
        if all(name in row for name in names):
            return [row[name] for name in names]
        folded = {key(name): cell for name, cell in row.items()}
        for name in (own for own in names if key(own) not in folded):
            hint = did_you_mean(name, map(str, row.keys() - names)).replace("Did you mean", "Is it")
            return f"The row has no {name!r}.{hint or ' For a missing value, give None.'}"
        return [folded[key(name)] for name in names]

    def evaluate(self, rows: Rows) -> dict[str, float]:
        with self.inferring():
            examples = self.encoder.labelled(rows).to(self.device)
            outputs = outputs_of(self.stack, examples)
            return score(outputs, examples.labels, self.priors, self.hparams["tilt"])

    def description(self) -> dict[str, Any]:
        description = super().description()
        return description | {"parameters": self.genome.parameters(*self.stack.shape[:2])}
