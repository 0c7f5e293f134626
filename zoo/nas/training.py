"""Trains and validates many candidates at once."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cache, cached_property, partial
from itertools import chain, cycle, islice
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.optim.adam import adam

from zoo.cluster import spread
from zoo.nas.examples import Examples
from zoo.nas.genome import BIAS, INPUT, OUTPUT, Genome, Shape
from zoo.nas.losses import BETAS, losses, targets, write_deltas
from zoo.nas.network import Weights, first_weights
from zoo.nas.outcomes import Amounts, Outcome
from zoo.nas.passes import Pass, outputs_of, pass_inputs
from zoo.nas.stack import CandidateStack
from zoo.tasks.table.scores import mcc, score_amounts

ADJUSTMENTS = (0.0, 0.25, 0.5, 0.75, 1.0)
TEMPERATURES = (1.0, 1.2, 1.45, 1.75, 2.1, 2.5)
STARTS, MAX_JUDGED_ROWS = 3, 20_000
_OPERATION = 50_000  # starting one costs as much as so many products of a weight and a row
_ADAM: dict[str, Any] = {
    "beta1": BETAS[0],
    "beta2": BETAS[1],
    "eps": 1e-8,
    "weight_decay": 0.0,
    "amsgrad": False,
    "maximize": False,
    "fused": True,
}
_MAX_STACK_COST, _KEPT_NUMBERS = 30_000_000, 25_000_000


class Batch(NamedTuple):
    inputs: tuple[Tensor, ...]
    targets: Tensor
    is_learned: Tensor  # [folds, 1, rows]: 0 where a fold validates on the row, and otherwise 1
    size: tuple[int, int]


class Trial(NamedTuple):
    """A trial says how a candidate did on validation rows."""

    loss: float  # infinite if it diverged
    score: float  # the MCC, or R²
    logit_adjustment: float
    temperature: float = 1.0  # divides the outputs


@dataclass
class CandidateTrainer:
    """Gives every candidate the same training, on the same batches.

    `folds` gives each row the number of the fold that validates on it, or -1. With several folds,
    a candidate is trained once for each.
    """

    examples: Examples
    outcome: Outcome
    folds: np.ndarray
    shape: Shape
    steps: int
    batch_size: int
    loss: str = "cross-entropy"
    annealed: bool = True
    seed: int = 0
    device: str = "cpu"
    prior_bias: bool = True
    calibrated: bool = False

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def constant_guess(self) -> Tensor:
        """Returns the log odds of the classes, or the mean amount, as [1, outputs]."""
        return torch.as_tensor(self.outcome.constant_guess).float()

    @cached_property
    def _copies(self) -> int:
        return int(self.folds.max()) + 1

    @cached_property
    def _training_rows(self) -> np.ndarray:
        return np.flatnonzero((self.folds < 0) | (self._copies > 1))

    @cached_property
    def _refit_steps(self) -> int:
        """Gives all rows as many epochs as the training rows had, and at least two."""
        count = len(self.folds)
        return max(self.steps * count // len(self._training_rows), 2 * count // self.batch_size)

    @cached_property
    def _training_batches(self) -> list[Batch] | None:
        return self._kept_batches(self._training_rows, self.steps)

    @cached_property
    def _refit_batches(self) -> list[Batch] | None:
        return self._kept_batches(np.arange(len(self.folds)), self._refit_steps)

    def _kept_batches(self, rows: np.ndarray, steps: int) -> list[Batch] | None:
        """Makes the batches once for all candidates. Of a large table, a few epochs repeat."""
        kept, size, epoch = [], 0, max(1, len(rows) // self.batch_size)
        for batch in islice(self.batches(rows), steps):
            kept.append(batch)
            size += sum(tensor.numel() for tensor in batch.inputs)
            if size > 2 * _KEPT_NUMBERS:
                return None
            if size > _KEPT_NUMBERS / 2 and len(kept) % epoch == 0:
                break
        return list(islice(cycle(kept), steps))

    def batches(self, rows: np.ndarray) -> Iterator[Batch]:
        rng, size = np.random.default_rng(self.seed), min(self.batch_size, len(rows))
        for start in cycle(range(0, len(rows) - size + 1, size)):
            rows = rows if start else rng.permutation(rows)
            examples = self.examples[batch := rows[start : start + size]]
            examples = (examples.trimmed() if self.shape.is_sequence else examples).to(self.device)
            is_learned = self.folds[batch] != np.arange(self._copies)[:, None, None]
            wanted = targets(examples.labels, self.shape.outputs)
            yield Batch(
                pass_inputs(examples, self.shape),
                wanted,
                torch.as_tensor(is_learned).to(wanted),
                examples.shape,
            )

    def start(self, genome: Genome, fold: int = 0) -> Weights:
        """Returns first weights, seeded by the genome. A prior bias guesses classes by share."""
        rng = np.random.default_rng([self.seed, genome.checksum, fold])
        prior = {f"{BIAS}>{OUTPUT}": self.constant_guess} if self.prior_bias else {}
        return first_weights(genome, self.shape, rng) | prior

    def validate(self, genomes: Sequence[Genome]) -> list[Trial]:
        return validate_all({genome.encoding: self for genome in genomes}, genomes)

    def _groups(self, genomes: Sequence[Genome]) -> list[list[Genome]]:
        """A genome joins a stack if its masked products there cost less than a stack of its own."""
        steps = next(self.batches(self._training_rows)).size[1] if self.shape.is_sequence else 1

        def cost(widths: Counter[int], blocks: set[tuple[int, int]]) -> float:
            products = sum(widths[a] * widths[b] for a, b in blocks) * self._copies**2
            loops = 1 + steps * sum(a == b for a, b in blocks) / 3
            return products * self.batch_size * steps + _OPERATION * (12 + 6 * len(blocks)) * loops

        def outline(genome: Genome) -> tuple[Counter[int], set[tuple[int, int]]]:
            levels, widths = genome.depths | {OUTPUT: 0}, Counter({0: self.shape.outputs})
            for layer in genome.layers:
                widths[levels[layer.id]] += layer.units
            return widths, {
                (levels[a], levels[b]) for a, b in genome.connections if a not in (BIAS, INPUT)
            }

        def inputs(widths: Counter[int]) -> int:
            return widths.total() * self._copies * (self.shape.inputs * 8 + self.batch_size * 30)

        groups: list[tuple[list[Genome], Counter[int], set[tuple[int, int]]]] = []
        outlines = {genome: outline(genome) for genome in genomes}
        for genome in sorted(genomes, key=lambda genome: -cost(*outlines[genome])):
            widths, blocks = outlines[genome]
            extras = [
                (joined - cost(w, b), number)
                for number, (_, w, b) in enumerate(groups)
                if (joined := cost(w + widths, b | blocks)) + inputs(w + widths) < _MAX_STACK_COST
            ]
            extra, number = min(extras, default=(np.inf, 0))
            if extra < cost(widths, blocks):
                members, w, b = groups[number]
                groups[number] = [*members, genome], w + widths, b | blocks
            else:
                groups.append(([genome], widths, blocks))
        return [members for members, _, _ in groups]

    def _validate(self, genomes: list[Genome]) -> list[Trial]:
        count = self._copies
        stack = CandidateStack([genome for genome in genomes for _ in range(count)], self.shape)
        stack.set_weights([self.start(genome, fold) for genome in genomes for fold in range(count)])
        batches = iter(self._training_batches or self.batches(self._training_rows))
        self.train(stack, batches, self.steps, count)
        rows = np.flatnonzero(self.folds >= 0)
        held, folds = self.examples[rows], torch.as_tensor(self.folds[rows])
        outputs = self.outputs(stack, held).unflatten(0, (len(genomes), count))
        outputs = outputs.take_along_dim(folds.view(1, 1, 1, -1), 1)[:, 0]
        # An overconfident net may still rank the classes best, and a temperature mends it.
        is_calibrated = self.calibrated and self.loss == "cross-entropy"
        temperatures = TEMPERATURES if is_calibrated else TEMPERATURES[:1]
        means = [losses(outputs / heat, held.labels, self.loss).mean(1) for heat in temperatures]
        least, places = (
            part.tolist() for part in torch.stack(means).nan_to_num(np.inf, np.inf).min(0)
        )
        if np.inf in least and len(genomes) > 1:  # a mask does not keep infinity out
            return [trial for genome in genomes for trial in self._validate([genome])]
        heats, labels = [temperatures[place] for place in places], held.labels.numpy()
        return [
            Trial(loss, *self._best_adjustment(candidate.T / heat, labels), heat)
            for loss, heat, candidate in zip(least, heats, outputs.numpy(), strict=True)
        ]

    def _best_adjustment(self, outputs: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
        """Returns R², or else the best MCC and the logit adjustment that gives it.

        A rare class may never be the likeliest, and still be worth naming. Each step away from 0
        must gain more than chance would give.
        """
        if isinstance(self.outcome, Amounts):
            return score_amounts(self.outcome.readout(outputs)[:, 0], labels)["r2"], 0.0
        scores, before, labels = {}, None, labels.round().astype(int)  # they may be soft
        for adjustment in ADJUSTMENTS:
            choices = self.outcome.readout(outputs, adjustment).argmax(1)
            if before is None or (choices != before).any():  # with equal choices, it cannot gain
                scores[adjustment] = mcc(choices, labels, len(self.outcome.labels))
            before = choices
        best = max(scores, key=lambda step: scores[step] - step / np.sqrt(len(labels)))
        return scores[best], best

    def outputs(self, stack: CandidateStack, examples: Examples) -> Tensor:
        return outputs_of(stack.to(self.device), examples.to(self.device)).cpu()

    def train(
        self, stack: CandidateStack, batches: Iterator[Batch], steps: int, folds: int = 1
    ) -> None:
        """Trains a stack. With several `folds`, its members take turns to leave one of them out."""
        theta = stack.to(self.device).theta

        @cache
        def pass_for(size: tuple[int, int]) -> tuple[Pass, Tensor]:
            passes = Pass(stack, size, self.seed)
            return passes, passes.output_deltas.unflatten(0, (-1, folds))

        moments, clock = theta.new_zeros(2, len(theta)), theta.new_zeros(())
        state: Any = [moments[0]], [moments[1]], [], [clock]
        decay = stack.decay if stack.decay.any() else None
        with torch.inference_mode():
            for step, batch in enumerate(islice(batches, steps)):
                passes, deltas_by_fold = pass_for(batch.size)
                outputs = passes.forward(batch.inputs)
                write_deltas(outputs, batch.targets, self.loss, passes.output_deltas)
                if folds > 1:
                    deltas_by_fold.mul_(batch.is_learned)
                passes.backward()  # Adam needs the gradient only up to a factor
                rate = min(1, (step + 1) / 10, (1 - step / steps) / 0.7) if self.annealed else 1.0
                if decay is not None:
                    theta.addcmul_(theta, decay, value=-rate)
                # An optimiser object around this call would double the cost of a small stack.
                adam([theta], [passes.gradient], *state, lr=rate, **_ADAM)

    def refit(self, genome: Genome) -> Weights | None:
        """Trains on all rows from a few starts, and returns the weights that fit them best."""
        rows, results = np.arange(len(self.folds)), []
        sample = self.examples[rows[:: len(rows) // MAX_JUDGED_ROWS + 1]]
        for number in range(STARTS):
            stack = CandidateStack([genome], self.shape)
            stack.set_weights([self.start(genome, number)])
            self.train(stack, iter(self._refit_batches or self.batches(rows)), self._refit_steps)
            loss = losses(self.outputs(stack, sample), sample.labels, self.loss).mean().item()
            results += [(loss, stack.weights())] if np.isfinite(loss) else []
        return min(results, key=lambda result: result[0])[1] if results else None


Trainers = Mapping[str, CandidateTrainer]  # one for each encoding of the numbers


def validate_all(trainers: Trainers, genomes: Sequence[Genome]) -> list[Trial]:
    """Trains the genomes in stacks, which share the cores."""
    groups = [
        group
        for encoding in dict.fromkeys(genome.encoding for genome in genomes)
        for group in trainers[encoding]._groups([g for g in genomes if g.encoding == encoding])
    ]
    results = spread(partial(_validate_stack, trainers), groups)
    trials: dict[Genome, Trial] = dict(zip(chain(*groups), chain(*results), strict=True))
    return [trials[genome] for genome in genomes]


def _validate_stack(trainers: Trainers, genomes: list[Genome]) -> list[Trial]:
    return trainers[genomes[0].encoding]._validate(genomes)


def refit(trainers: Trainers, genome: Genome) -> Weights | None:
    return trainers[genome.encoding].refit(genome)
