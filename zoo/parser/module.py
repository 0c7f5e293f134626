"""The LightningModules that both parsers build on: a model of any subnets, and one subnet."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from functools import partial
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from zoo.io.errors import ZooError
from zoo.model import Model
from zoo.parser.codec import WordLevel
from zoo.parser.optimiser import MuonAdamW
from zoo.parser.pipeline import Pipeline, Stage
from zoo.parser.rehearsal import RATE_SHARE, Rehearsal
from zoo.parser.side_by_side import summed_loss
from zoo.parser.tensors import TorchRunner
from zoo.runtime.hidden_units import HiddenUnits
from zoo.runtime.seeding import SeededWeights
from zoo.tasks import Rows, to_records
from zoo.tasks.corpus import Corpus
from zoo.tasks.parsing.results import Parse
from zoo.tasks.parsing.scores import LEVELS, Row, score

JOINT = "clauses"  # the name of the Clause Structure and Interclause levels as one module
SHARED_SETTINGS = ("vocabulary", "word_level", "rehearsal")  # a parser has these for its subnets


class Sentences:
    """A batch of rows, which Lightning passes on whole rather than searching it for tensors."""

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
    word_level: WordLevel

    def __init__(self) -> None:
        super().__init__()
        self._judged: list[tuple[Row, Row]] = []
        self._rehearsal: Rehearsal | None = None
        self.register_state_dict_post_hook(_store_tables)
        self.register_load_state_dict_pre_hook(_load_tables)

    def subnets(self) -> list["Subnet"]:
        raise NotImplementedError

    def new_word_level(self, corpus: Corpus) -> WordLevel:
        raise NotImplementedError

    def hidden_units(self) -> dict[str, list[HiddenUnits]]:
        return {subnet.part_name(): subnet.network.hidden_units() for subnet in self.subnets()}

    # Building.

    def restore(self) -> None:
        """Builds the networks if the hyperparameters bring a vocabulary."""
        if self.hparams["vocabulary"] is not None:
            self.install(self.word_level_class(self.hparams["vocabulary"]))

    def install(self, word_level: WordLevel) -> None:
        """Takes this Word level, and builds new networks for it."""
        self.word_level, self.hparams["vocabulary"] = word_level, word_level.vocabulary
        for subnet in self.subnets():
            with SeededWeights(int(subnet.noise(-1).integers(2**63))):
                subnet.network = subnet.build(word_level.vocabulary)

    def build_for(self, corpus: Corpus) -> None:
        if self.hparams["vocabulary"] is None:
            self.install(self.new_word_level(corpus))
        for number, words in enumerate(corpus.rows("train")["words"], 1):
            if problem := self.word_level.refusal(words) if len(words) else "It has no words.":
                raise ZooError(f"Training sentence {number:,} cannot be learned. {problem}")

    # Fine-tuning.

    def prepare_fine_tuning(self, corpus: Corpus) -> None:
        if not (weight := self.hparams.get("rehearsal", 1.0)) >= 0:
            raise ZooError(f"rehearsal must be 0 or more, not {weight}.")
        # Neither an earlier teacher nor a Trainer and its data may be copied along.
        teacher = type(self)(**deepcopy(dict(self.hparams)))
        teacher.load_state_dict(self.state_dict())
        self._rehearsal = Rehearsal(teacher, to_records(corpus.rows("train")), weight)

    @property
    def rehearses(self) -> bool:
        return self._rehearsal is not None and self._rehearsal.weight > 0

    def make_up(self, rows: Sequence[Row], rng: np.random.Generator) -> list[Row]:
        """Returns rows like these, but made of other words that the model knows."""
        raise NotImplementedError

    def kept_scores(self) -> dict[str, float]:
        return self._rehearsal.kept_scores(self.pipeline) if self._rehearsal else {}

    # Training.

    def encode(self, rows: Rows, split: str) -> Sentences:
        """Leaves the rows as they are, since a batch's arrays depend on all of its sentences."""
        return Sentences(to_records(rows))

    def make_optimizer(self) -> torch.optim.Optimizer:
        # In fine-tuning, the weights decay towards those of the starting model instead.
        rate, decay = (RATE_SHARE, 0) if self.rehearses else (1, 1)
        groups = [
            {
                **group,
                "lr": rate * subnet.hparams["lr"],
                "weight_decay": decay * subnet.hparams["weight_decay"],
            }
            for subnet in self.subnets()
            for group in subnet.weight_groups(self.rehearses)
        ]
        optimizer = MuonAdamW(groups, betas=(0.9, 0.98), fused=self.can_fuse_optimizer)
        if self.trainer.precision == "bf16-mixed":
            optimizer.dtype = torch.bfloat16
        return optimizer

    def training_step(self, batch: Sentences) -> Tensor:
        rows, rehearsal = batch.rows, self._rehearsal if self.rehearses else None
        if rehearsal:
            rows = rehearsal.with_old_roles(rows)
            made_up = rehearsal.made_up(rows, self.hparams["seed"], self.global_step)
            rehearsed = [model.word_level.encode(made_up) for model in (self, rehearsal.teacher)]
        gold = self.word_level.encode(rows)

        def subnet_loss(subnet: Subnet) -> Tensor:
            loss = subnet.loss(gold, subnet.noise(self.global_step))
            return loss + rehearsal.drift(subnet, *rehearsed) if rehearsal else loss

        tasks = [
            (partial(subnet_loss, subnet), weights)
            for subnet in sorted(self.subnets(), key=lambda subnet: "roles" not in subnet.levels)
            if (weights := subnet.trained_weights())
        ]  # the slowest first
        # Only the zoo's DataModules give every process the same batch.
        process = (0, 1) if self.corpus is None else (self.global_rank, self.trainer.world_size)
        loss = summed_loss(tasks, self.device, *process)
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
            torch.nn.utils.clip_grad_norm_(subnet.trained_weights(), limit)

    def on_fit_start(self) -> None:
        if self._rehearsal:
            self._rehearsal.teacher.to(self.device, self.dtype)

    def on_fit_end(self) -> None:
        if self._rehearsal:
            self._rehearsal.teacher.cpu()
        # Half precision halves the file. Rounding now makes the measured weights the stored ones.
        with torch.no_grad():
            for weight in self.parameters():
                weight.copy_(weight.half())

    def stored_weights(self) -> dict[str, Tensor]:
        return {
            name: weight.half()
            if weight.is_floating_point() and (weight.half() == weight).all()
            else weight
            for name, weight in self.state_dict().items()
        }

    # Parsing and scoring.

    @property
    def pipeline(self) -> Pipeline:
        self.require_vocabulary()
        return self.pipeline_of(self.subnets())

    def pipeline_of(self, subnets: Iterable["Subnet"]) -> Pipeline:
        stages = (Stage(s.levels, s.hparams, TorchRunner(s.network)) for s in subnets)
        return self.pipeline_class(self.word_level, stages, self.inferring, self.infer_each)

    def parse_rows(self, rows: Iterable[Row]) -> list[Parse]:
        """Parses the rows' words. Their gold parses stand in for any level without a subnet."""
        return self.pipeline.parse(list(rows))

    def _parse_dicts(self, rows: Iterable[Row]) -> Iterable[Row]:
        return (parse.to_dict() for parse in self.parse_rows(rows))

    def _levels(self) -> list[str]:
        return [level for level in LEVELS if any(level in s.levels for s in self.subnets())]

    def evaluate(self, rows: Rows) -> dict[str, float]:
        golds = to_records(rows)
        return score(self._parse_dicts(golds), golds, self._levels())

    def validation_step(self, batch: Sentences) -> None:
        self._judged += zip(self._parse_dicts(batch.rows), batch.rows, strict=True)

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


class Subnet(ParsingModel):
    """A subnet is one level of the parser. It trains on simulated output of the levels below."""

    levels: ClassVar[tuple[str, ...]]
    network_class: ClassVar[type[nn.Module]]
    network: Any

    @classmethod
    def part_name(cls) -> str:
        return JOINT if len(cls.levels) > 1 else cls.levels[0]

    def build(self, vocabulary: dict[str, Any]) -> nn.Module:
        """Returns a new network."""
        raise NotImplementedError

    def loss(self, batch: Any, rng: np.random.Generator) -> Tensor:
        """Returns the loss on a batch from the Word level. All noise is drawn from `rng`."""
        raise NotImplementedError

    def drift(self, batch: Any, teacher: Any, teachers_batch: Any) -> Tensor:
        """Returns a loss for responding to a batch otherwise than the starting subnet does."""
        raise NotImplementedError

    def subnets(self) -> list["Subnet"]:
        return [self]

    def trained_weights(self) -> list[nn.Parameter]:
        return [weight for weight in self.network.parameters() if weight.requires_grad]

    def weight_groups(self, rehearses: bool) -> list[dict[str, Any]]:
        """Returns the optimiser's groups. With `muon`, a group's matrices take Muon's steps."""
        return [{"params": self.trained_weights(), "muon": True}]

    def settings(self) -> dict[str, Any]:
        """Returns the hyperparameters, without those that a parser has for all its subnets."""
        return {k: v for k, v in self.hparams.items() if k not in SHARED_SETTINGS}

    def noise(self, step: int) -> np.random.Generator:
        return np.random.default_rng([self.hparams["seed"], LEVELS.index(self.levels[0]), step + 1])

    def description(self) -> dict[str, Any]:
        self.card["examples"] = []  # a subnet alone parses nothing
        return super().description()

    def predict(self, inputs: Iterable[Any]) -> list[Parse]:
        if list(inputs):
            raise ZooError(
                f"This is the {self.part_name()} subnet alone. Join it to the others with "
                "`zoo assemble` or zoo.parser.assemble."
            )
        return []


def _tables(model: ParsingModel) -> dict[str, np.ndarray]:
    """A subnet inside a parser has no Word level of its own, nor has a model that is not built."""
    return model.word_level.tables if hasattr(model, "word_level") else {}


def _store_tables(model: ParsingModel, state: dict[str, Any], prefix: str, *_: object) -> None:
    for name, table in _tables(model).items():
        state[f"{prefix}word_level.{name}"] = torch.from_numpy(table)


def _load_tables(model: ParsingModel, state: dict[str, Any], prefix: str, *report: Any) -> None:
    *_, missing, _, errors = report
    for name, table in _tables(model).items():
        if (key := f"{prefix}word_level.{name}") not in state:
            missing.append(key)
        elif (stored := state.pop(key)).shape != table.shape:
            errors.append(f"size mismatch for {key}: {tuple(stored.shape)}, not {table.shape}.")
        else:
            torch.from_numpy(table).copy_(stored)
