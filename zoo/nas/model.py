"""A network built from a genome, as a LightningModule."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from zoo import load
from zoo.io.errors import ZooError
from zoo.io.files import replacing
from zoo.model import Model
from zoo.nas.encoding import Encoder, Examples, build_vocabulary, refuse_first, with_new_categories
from zoo.nas.export import graph_inputs, to_onnx
from zoo.nas.genome import INPUT, Genome
from zoo.nas.metrics import LOSSES, as_logits, decide, losses, score
from zoo.nas.passes import outputs_of, training_outputs
from zoo.nas.rows import as_columns
from zoo.nas.stack import Shape, Stack, first_weights
from zoo.nas.training import BETAS
from zoo.runtime.batching import by_length
from zoo.runtime.hidden_units import HiddenUnits
from zoo.tasks import Rows
from zoo.tasks.corpus import Corpus
from zoo.tasks.table.results import Judgement

BATCH_ROWS, BATCH_CHARACTERS = 16_384, 2**18
_ONE_ORIGIN = "Give either --model.start, a found net, or --model.genome."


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
        if not 0 <= tilt <= 1:
            raise ZooError(f"tilt must be from 0 to 1, not {tilt}.")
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
        self.priors = self.encoder.priors
        shape = Shape(self.encoder.inputs, self.encoder.outputs, self.encoder.is_sequence)
        if self.genome.is_recurrent != shape.is_sequence:
            raise ZooError("A sequence needs a recurrent layer, and other data takes none.")
        self.stack = Stack([self.genome], shape)
        rng = np.random.default_rng(self.hparams["seed"])
        self.stack.set_weights([first_weights(self.genome, shape, rng)])

    def data_facts(self) -> dict[str, Any]:
        if self.hparams["vocabulary"] is None:
            return {}
        return {"target": self.encoder.target, "columns": self.encoder.kinds}

    def build_for(self, corpus: Corpus) -> None:
        if self.hparams["vocabulary"] is None:
            self.hparams["vocabulary"] = build_vocabulary(corpus.rows("train"), corpus.facts())
            self._build()

    def prepare_fine_tuning(self, corpus: Corpus) -> None:
        """A new category starts as no evidence."""
        weights, old, rows = self.stack.weights(), self.encoder.starts, corpus.rows("train")
        self.hparams["vocabulary"] = with_new_categories(self.hparams["vocabulary"], rows)
        self._build()
        shifts = np.subtract(self.encoder.starts, old)[:-1]
        places = np.arange(old[-1]) + np.repeat(shifts, np.diff(old))
        for name, learned in weights.items():
            if name.startswith(f"{INPUT}>"):
                weights[name] = torch.zeros(self.encoder.inputs, learned.shape[1])
                weights[name][places] = learned
        self.stack.set_weights([weights])

    def hidden_units(self) -> dict[str, list[HiddenUnits]]:
        return {f"layer-{own.id}": [self.stack.hidden_units(own.id)] for own in self.genome.layers}

    def suggested_epochs(self, corpus: Corpus) -> int:
        return int(np.clip(200_000 // len(next(iter(corpus.rows("train").values()))), 3, 100))

    def encode(self, rows: Rows, split: str) -> Examples:
        return self.encoder.labelled(rows)

    def make_optimizer(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(
            self.parameters(),
            self.hparams["lr"],
            betas=BETAS,
            eps=1e-12,
            fused=self.can_fuse_optimizer,
        )

    def training_step(self, batch: Examples) -> Tensor:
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

    def logits(self, batch: Examples) -> Tensor:
        """[classes, rows]"""
        return as_logits(outputs_of(self.stack, batch.to(self.device)))[0]

    def predict_step(self, batch: Examples) -> list[Judgement]:
        logits = self.logits(batch).cpu().double()
        choices = decide(logits.numpy(force=True), self.priors, self.hparams["tilt"])
        chances = logits.softmax(0).numpy(force=True)[choices, np.arange(len(choices))].round(4)
        pairs = zip(choices.tolist(), chances.tolist(), strict=True)
        return [Judgement(self.encoder.classes[choice], chance) for choice, chance in pairs]

    def predict(self, inputs: Iterable[Mapping[str, Any] | str]) -> list[Judgement]:
        """One result for each row. A net with a single column also takes its value alone."""
        with self.inferring():
            columns, refused = as_columns(inputs, list(self.encoder.kinds))
            first = next(iter(columns.values()))
            results: list[Any] = [None] * len(first)
            is_sequence = self.encoder.is_sequence
            lengths = [1 + len(str(own)) for own in first] if is_sequence else [1] * len(first)
            for rows in by_length(lengths, BATCH_CHARACTERS, BATCH_ROWS):
                own = {name: [cells[row] for row in rows] for name, cells in columns.items()}
                examples, errors = self.encoder.encode(own)
                refused = {rows[number]: error for number, error in errors.items()} | refused
                for row, result in zip(rows, self.predict_step(examples), strict=True):
                    results[row] = result
        for row, error in refused.items():
            results[row] = Judgement(None, None, error)
        return results

    def onnx_inputs(self, inputs: Iterable[Mapping[str, Any] | str]) -> np.ndarray:
        """What the exported graph takes for the rows that `predict` takes."""
        columns, refused = as_columns(inputs, list(self.encoder.kinds))
        refuse_first(refused)
        return graph_inputs(self, columns)

    def export_onnx(self, path: str | PathLike[str]) -> None:
        self.require_vocabulary()
        content = to_onnx(self)
        with replacing(Path(path).expanduser()) as partial:
            partial.write_bytes(content)

    def evaluate(self, rows: Rows) -> dict[str, float]:
        with self.inferring():
            examples = self.encoder.labelled(rows).to(self.device)
            outputs = outputs_of(self.stack, examples)
            return score(outputs, examples.labels, self.priors, self.hparams["tilt"])

    def description(self) -> dict[str, Any]:
        description = super().description()
        return description | {"parameters": self.genome.parameters(*self.stack.shape[:2])}
