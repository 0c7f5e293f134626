"""A network built from a genome, as a LightningModule."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from zoo import load
from zoo.io.errors import ZooError
from zoo.io.files import replacing
from zoo.model import Model
from zoo.nas.codec import LabelledRows, TableCodec, build_vocabulary, refuse_first
from zoo.nas.encodings import with_encoding
from zoo.nas.examples import Examples
from zoo.nas.export import graph_inputs, to_onnx
from zoo.nas.genome import BIAS, INPUT, Genome
from zoo.nas.judging import judge
from zoo.nas.losses import BETAS, LOSSES, SQUARED_ERROR, as_logits, losses
from zoo.nas.measuring import as_baseline, bounds, measure, permutation_importance
from zoo.nas.network import GenomeNetwork
from zoo.nas.outcomes import Amounts
from zoo.nas.rehearsal import Rehearsal
from zoo.nas.rows import as_columns
from zoo.nas.stored import THETA, packed, unpack, unpacked_adam
from zoo.runtime.hidden_units import HiddenUnits
from zoo.tasks import Rows, count_rows, to_records
from zoo.tasks.corpus import SPLITS, Corpus
from zoo.tasks.table.results import Result

_ONE_ORIGIN = "Give either --model.start, a found net, or --model.genome."


class FoundNet(Model):
    """A net that gives a table row or a pattern its class, or its value of a numeric target.

    A subclass may change `forward`, or name a subclass of `GenomeNetwork` as its `network_class`.

    Args:
        genome: Its `layers` and `links`, with its own `lr`, `weight_decay` and `encoding`.
        start: A found net to train further, in place of a genome and new weights.
        lr: The peak learning rate, as a share of the genome's.
        loss: cross-entropy or mse, for classes. A numeric target has squared error.
        tilt: How far rare classes are favoured: from 0, which leaves each class its share of the
            training rows, to 1, which treats all classes as equally common.
        seed: Seeds the weights and the dropout.
        vocabulary: Built from the training data.
    """

    kind, task = "nas-net", "table"
    network_class: ClassVar[type[GenomeNetwork]] = GenomeNetwork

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
        self._scored: list[tuple[Tensor, Tensor]] = []
        self._rehearsal: Rehearsal | None = None
        self.register_load_state_dict_pre_hook(_read_stored_weights)
        if start is not None:
            if not isinstance(origin := load(start), FoundNet):
                raise ZooError(f"{start} is no found net.")
            self.hparams.update({key: origin.hparams[key] for key in ("genome", "loss", "tilt")})
            self._build(origin.hparams["vocabulary"])
            self.load_state_dict(origin.state_dict())
            self.hparams["start"], self.card, self.is_trained = None, origin.card, True
        elif vocabulary is not None:
            self._build(vocabulary)

    # Building.

    def _build(self, vocabulary: dict[str, Any]) -> None:
        self.genome, self.codec = self._read_genome(), TableCodec(vocabulary)
        if self.genome.is_recurrent != self.codec.shape.is_sequence:
            raise ZooError("A sequence needs a recurrent layer, and other data takes none.")
        self.network = self.network_class(self.genome, self.codec.shape, self.hparams["seed"])
        self.network.to(self.device).train(self.training)
        self.hparams["vocabulary"] = vocabulary

    def _read_genome(self) -> Genome:
        if self.hparams["genome"] is None:
            raise ZooError(_ONE_ORIGIN)
        return Genome.from_dict(self.hparams["genome"])

    def data_facts(self) -> dict[str, Any]:
        return {} if self.hparams["vocabulary"] is None else self.codec.facts()

    def build_for(self, corpus: Corpus) -> None:
        rows = corpus.rows("train")
        if self.hparams["vocabulary"] is None:
            genome = self._read_genome()
            vocabulary = build_vocabulary(rows, corpus.facts(), genome.is_recurrent)
            self._build(with_encoding(vocabulary, rows, genome.encoding))
        elif (vocabulary := self.codec.grown(rows)) != self.hparams["vocabulary"]:
            self._grow(vocabulary)
        self.codec.labelled(corpus.rows(*SPLITS))  # so that a fault in any row shows at once

    def _grow(self, vocabulary: dict[str, Any]) -> None:
        """Gives new categories and pieces their input units, which start as no evidence."""
        weights, old_units = self.network.state_dict(), self.codec.unit_names()
        self._build(vocabulary)
        numbers = {name: number for number, name in enumerate(self.codec.unit_names())}
        places = torch.tensor([numbers[name] for name in old_units])
        for name, learned in weights.items():
            if name.startswith(f"weights.{INPUT}>"):
                weights[name] = learned.new_zeros(len(numbers), learned.shape[1])
                weights[name][places] = learned
        self.network.load_state_dict(weights)
        if self._rehearsal is not None:
            self._rehearsal.renumber(places)

    def prepare_fine_tuning(self, corpus: Corpus) -> None:
        """Makes up rows to rehearse, unless the corpus is the one that the net learned from."""
        self._rehearsal = None
        if self.card.get("split") != corpus.fingerprint:
            rows, seed = corpus.rows(*SPLITS), self.hparams["seed"]
            with self.inferring():
                rehearsal = Rehearsal(self.codec, self._readout, self.hparams["tilt"], rows, seed)
            self._rehearsal = rehearsal if len(rehearsal.rehearsed) else None

    def kept_scores(self) -> dict[str, float]:
        if self._rehearsal is None or not len(probes := self._rehearsal.probes):
            return {}
        scores = self.scores(LabelledRows(*(part.numpy() for part in vars(probes).values())))
        name = "r2" if self.is_regressor else "accuracy"
        return {f"kept_{name}": scores[name], "kept_rows": len(probes)}

    @property
    def is_regressor(self) -> bool:
        return isinstance(self.codec.outcome, Amounts)

    # Training.

    def forward(self, units: Tensor, values: Tensor) -> Tensor:
        """Returns [rows, outputs]. Training and prediction both go through this method."""
        return self.network(units, values)

    def suggested_epochs(self, corpus: Corpus) -> int:
        most = 100 if self._rehearsal is None else 250  # rehearsal takes a share of each step
        return int(np.clip(200_000 // count_rows(corpus.rows("train")), 3, most))

    def encode(self, rows: Rows, split: str) -> Any:
        if split == "predict":  # `predict` reads the rows itself, and they may have no label
            return np.array(to_records(rows))
        return Examples(*self.codec.labelled(rows))

    def _parameter_groups(self) -> list[dict[str, Any]]:
        """Under Adam, n repeated links learn exactly as one link does with n times the rate."""
        counts = {f"network.weights.{a}>{b}": n for (a, b), n in self.genome.connections.items()}
        groups = defaultdict(list)
        for name, weight in self.named_parameters():
            groups[counts.get(name, 1), not name.startswith(f"network.weights.{BIAS}>")].append(
                weight
            )
        rate, decay = self.hparams["lr"] * self.genome.lr, self.genome.weight_decay
        if self._rehearsal is not None:  # decay would erase what the rehearsal is there to keep
            decay /= 1 + self._rehearsal.weight
        return [
            {"params": weights, "lr": count * rate, "weight_decay": decays * decay / count}
            for (count, decays), weights in groups.items()
        ]

    def make_optimizer(self) -> torch.optim.Optimizer:
        groups = self._parameter_groups()
        return torch.optim.AdamW(groups, betas=BETAS, fused=self.can_fuse_optimizer)

    def on_train_batch_start(self, batch: Any, batch_idx: int) -> None:
        self.network.rng = np.random.default_rng([self.epoch_seed, batch_idx])

    def training_step(self, batch: Examples) -> Tensor:
        loss = SQUARED_ERROR if self.is_regressor else self.hparams["loss"]
        total = losses(self._training_outputs(batch).T[None], batch.labels, loss).mean()
        self.log("train_loss", total, on_step=False, on_epoch=True, batch_size=len(batch))
        if self._rehearsal is None:
            return total
        old, weight = (
            self._rehearsal.batch(self.network.rng).to(self.device),
            self._rehearsal.weight,
        )
        self.network.eval()  # the old answers were given without dropout
        outputs = self._training_outputs(old).T[None]
        self.network.train()
        if self.is_regressor:
            drift = losses(outputs, old.labels, loss).mean()
        else:
            drift = cross_entropy(as_logits(outputs)[0].T, old.labels)
        return (total + weight * drift) / (1 + weight)

    def _training_outputs(self, batch: Examples) -> Tensor:
        batch = batch.trimmed() if self.codec.shape.is_sequence else batch
        return self(batch.units, batch.values).float()

    # Scoring and predicting.

    def validation_step(self, batch: Examples) -> None:
        self._scored.append((self._outputs(batch), batch.labels.cpu()))

    def test_step(self, batch: Examples) -> None:
        self.validation_step(batch)

    def log_scores(self, split: str) -> None:
        if self._scored:
            outputs, labels = map(torch.cat, zip(*self._scored, strict=True))
            outcome = self.codec.outcome
            scores = measure(outcome, outputs.numpy(), labels.numpy(), self.hparams["tilt"])
            for name, value in scores.items():
                self.log(f"{split}_{name}", float(value), prog_bar=name == outcome.main_score)
            self._scored = []

    def evaluate(self, rows: Rows) -> dict[str, float]:
        """Scores every row, beside a constant guess. One that `predict` would refuse counts too.

        If the rows have the column that training was grouped by, the intervals go by its groups.
        """
        encoded, outcome, tilt = self.codec.labelled(rows), self.codec.outcome, self.hparams["tilt"]
        with self.inferring():
            outputs, labels = self._outputs(Examples(*encoded)).numpy(), encoded.labels
        group = self.codec.vocabulary.get("group")
        groups = rows[group] if group and group in rows else None
        constant = measure(outcome, outcome.constant_guess.repeat(len(labels), 0), labels)
        return (
            measure(outcome, outputs, labels, tilt)
            | bounds(outcome, outputs, labels, tilt, groups)
            | as_baseline(constant, "constant")
        )

    def scores(self, encoded: LabelledRows) -> dict[str, float]:
        with self.inferring():
            outputs = self._outputs(Examples(*encoded)).numpy()
        return measure(self.codec.outcome, outputs, encoded.labels, self.hparams["tilt"])

    def importance(self, rows: Rows) -> dict[str, list[float]]:
        """Returns how far the MCC or R² falls as each column is shuffled: its mean and spread."""
        encoded, name = self.codec.labelled(rows), self.codec.outcome.main_score
        return permutation_importance(self.codec, encoded, lambda part: self.scores(part)[name])

    def _outputs(self, examples: Examples) -> Tensor:
        """Returns [rows, outputs] on the CPU, for any number of rows."""
        shape, width = self.codec.shape, sum(layer.units for layer in self.genome.layers)
        outputs = torch.empty(len(examples), shape.outputs, device="cpu")
        for rows, piece in examples.to("cpu").pieces(shape.is_sequence, width + shape.outputs):
            piece = piece.to(self.device)
            outputs[rows] = self(piece.units, piece.values.to(self.dtype)).cpu().float()
        return outputs

    def _readout(
        self, units: np.ndarray, values: np.ndarray, adjustment: float = 0.0
    ) -> np.ndarray:
        outputs = self._outputs(Examples(units, values, np.zeros(len(units), np.int64)))
        return self.codec.outcome.readout(outputs.numpy(), adjustment)

    def _adjusted_readout(self, units: np.ndarray, values: np.ndarray) -> np.ndarray:
        return self._readout(units, values, self.hparams["tilt"])

    def readout(self, rows: Rows) -> np.ndarray:
        """Returns each row's logits or standardised amount, also where `predict` would refuse."""
        with self.inferring():
            return self._adjusted_readout(*self.codec.inputs(rows))

    def predict_step(self, batch: Iterable[Mapping[str, Any]]) -> list[Result]:
        return self.predict(batch)

    def predict(self, inputs: Iterable[Mapping[str, Any] | str]) -> list[Result]:
        """Returns one result for each row. A net with one column also takes its value alone."""
        with self.inferring():
            return judge(self.codec, self._adjusted_readout, inputs)

    def hidden_units(self) -> dict[str, list[HiddenUnits]]:
        """A unit is silenced by cutting what it sends."""
        links = {
            (source, target): self.network.weights[f"{source}>{target}"].data
            for source, target in self.genome.connections
            if source != BIAS
        }
        return {
            f"layer-{layer.id}": [
                HiddenUnits(
                    [weight.T[None] for (_, end), weight in links.items() if end == layer.id],
                    [(weight[None], 0.0) for (end, _), weight in links.items() if end == layer.id],
                )
            ]
            for layer in self.genome.layers
        }

    # Saving.

    def onnx_inputs(self, inputs: Iterable[Mapping[str, Any] | str]) -> np.ndarray:
        """Returns the exported graph's input for these rows, none of which `predict` may refuse."""
        columns, refused = as_columns(inputs, list(self.codec.kinds))
        results = self.predict(to_records(columns))
        refuse_first(
            refused or {n: result.error for n, result in enumerate(results) if result.error}
        )
        return graph_inputs(self.codec, columns)

    def export_onnx(self, path: str | PathLike[str]) -> None:
        with self.inferring():
            adjustment = self.hparams["tilt"]
            content = to_onnx(
                self.codec, self.network, adjustment, self._adjusted_readout, self.card
            )
        with replacing(Path(path).expanduser()) as partial:
            partial.write_bytes(content)

    def description(self) -> dict[str, Any]:
        description = super().description()
        return description | {"parameters": self.genome.parameters(*self.codec.shape[:2])}

    def stored_weights(self) -> dict[str, Tensor]:
        return packed(self.state_dict(), self.genome, self.codec.shape)

    def teardown(self, stage: str) -> None:
        super().teardown(stage)
        if stage == "fit":  # storing may round a weight's last bit, and a saved copy must be equal
            self.load_state_dict(self.stored_weights())

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_load_checkpoint(checkpoint)
        if THETA in checkpoint["state_dict"]:  # before 0.4, all weights were one parameter
            self._rehearsal = None
            self._build(checkpoint["zoo"]["hyperparameters"]["vocabulary"])
            checkpoint["optimizer_states"] = [
                unpacked_adam(state, self.network, self._parameter_groups())
                for state in checkpoint.get("optimizer_states", [])
            ]


def _read_stored_weights(net: FoundNet, weights: dict[str, Tensor], prefix: str, *_: Any) -> None:
    unpack(weights, prefix, net.genome, net.codec.shape)
