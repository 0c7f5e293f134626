"""The variable chromosome genetic algorithm."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from random import Random
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from zoo.cluster import spread
from zoo.io.errors import ZooError
from zoo.nas.breeding import breed, paper_fitness
from zoo.nas.codec import TableCodec, build_vocabulary
from zoo.nas.encodings import with_encoding
from zoo.nas.examples import Examples
from zoo.nas.genome import ENCODINGS, OUTPUT, Genome
from zoo.nas.losses import SQUARED_ERROR, losses
from zoo.nas.measuring import as_baseline
from zoo.nas.module import FoundNet
from zoo.nas.network import Weights
from zoo.nas.operators import Space, random_genome
from zoo.nas.outcomes import Amounts, Classes
from zoo.nas.settings import Settings
from zoo.nas.training import MAX_JUDGED_ROWS, CandidateTrainer, refit, validate_all
from zoo.tasks import Rows, count_rows
from zoo.tasks.corpus import Corpus, global_seed
from zoo.tasks.scores import rounded

CROSS_VALIDATED_BELOW = 2500
FEW_GROUPS = 100  # with fewer, one set of validation groups would say too little
SIZE_COST = 0.05
LINEAR_DECAYS = (0.0, 0.1, 1.0, 3.0)
MOST_SHUFFLED_COLUMNS = 1000


class Candidate(NamedTuple):
    generation: int  # in which it first appeared
    parameters: int
    loss: float
    score: float  # the MCC, or R²
    tilt: float  # the logit adjustment, under the name that a found net stores
    temperature: float = 1.0


@dataclass
class SearchState:
    """Holds all that a search needs to go on. Candidates go by their canonical genomes."""

    population: list[Genome] = field(default_factory=list)  # the fittest first
    candidates: dict[Genome, Candidate] = field(default_factory=dict)
    history: list[dict[str, Any]] = field(default_factory=list)

    def to_plain(self) -> dict[str, Any]:
        return {
            "population": [genome.to_dict() for genome in self.population],
            "candidates": [
                [genome.to_dict(), list(candidate)] for genome, candidate in self.candidates.items()
            ],
            "history": self.history,
        }

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> "SearchState":
        return cls(
            list(map(Genome.from_dict, plain["population"])),
            {
                Genome.from_dict(genome): Candidate(*fields)
                for genome, fields in plain["candidates"]
            },
            plain["history"],
        )


class Search:
    """Trains and selects on a corpus's training and validation rows, never on its test rows.

    A `seed` of 0 in the settings follows `seed_everything`, unless `follow_global_seed` is off.
    """

    def __init__(
        self,
        corpus: Corpus,
        settings: Settings | None = None,
        device: str = "cpu",
        *,
        follow_global_seed: bool = True,
    ) -> None:
        settings = settings or Settings()
        if follow_global_seed and not settings.seed:
            settings = replace(settings, seed=global_seed())
        self.corpus, self.settings = corpus, settings
        train, validation = corpus.rows("train"), corpus.rows("validation")
        rows = {name: [*train[name], *validation[name]] for name in train}
        facts = corpus.facts()
        self.vocabulary = build_vocabulary(rows, facts)
        codec = TableCodec(self.vocabulary)
        units, values, labels = codec.labelled(rows)
        codec.labelled(corpus.rows("test"))  # so that a fault in them shows before the search
        self.outcome, shape, count = codec.outcome, codec.shape, len(labels)
        groups = rows[facts["group"]] if "group" in facts else None
        folds = self._folds(labels, len(train[codec.target]), groups)
        if "ratings" in facts and isinstance(self.outcome, Classes):
            labels = self.outcome.softened(labels, rows[facts["ratings"]])
        examples = Examples(units, values, labels)
        self.start = None if settings.start is None else Genome.from_dict(settings.start)
        # A larger net must gain a share of what the luck of the validation rows could give it.
        usual = SIZE_COST / math.sqrt(np.count_nonzero(folds >= 0))
        self.size_cost = usual if settings.size_cost is None else settings.size_cost
        batch_size = settings.batch_size or (64 if count < 2500 else 128 if count < 20_000 else 512)
        steps = settings.steps or int(np.clip(20 * count // batch_size, 200, 1000))
        self.trainer = CandidateTrainer(
            examples,
            self.outcome,
            folds,
            shape,
            steps,
            batch_size,
            SQUARED_ERROR if isinstance(self.outcome, Amounts) else settings.loss,
            settings.annealed,
            settings.seed,
            device,
            prior_bias=settings.prior_bias,
            calibrated=settings.calibrated,
        )
        constant = self.trainer.constant_guess[..., None].expand(1, -1, count)
        self.constant_loss = losses(constant, examples.labels, self.trainer.loss).mean().item() or 1
        self.vocabularies, self.trainers = (
            {ENCODINGS[0]: self.vocabulary},
            {ENCODINGS[0]: self.trainer},
        )
        self.space = Space(shape.is_sequence, settings.training_genes, self._add_encodings(rows))
        self.progress = SearchState()
        if self.start is not None and not self.space.admits(self.start):
            raise ZooError(
                "A sequence needs a recurrent layer in the start genome, and a table none."
            )

    def _add_encodings(self, rows: Rows) -> tuple[str, ...]:
        """Makes a trainer for each encoding that may evolve, and returns their names."""
        fixed: str | None = self.settings.encoding
        if self.start is not None:
            self.start = replace(self.start, encoding=fixed or self.start.encoding)
        first = fixed or (ENCODINGS[0] if self.start is None else self.start.encoding)
        evolves = self.settings.training_genes and not fixed
        chosen: dict[str, dict[str, Any]] = {}
        for encoding in first, *(ENCODINGS if evolves else ()):
            vocabulary = with_encoding(self.vocabulary, rows, encoding)
            if vocabulary not in chosen.values():
                chosen[encoding] = vocabulary
        for encoding in (name for name in chosen if name not in self.trainers):
            codec, self.vocabularies[encoding] = TableCodec(chosen[encoding]), chosen[encoding]
            examples = Examples(*codec.inputs(rows), self.trainer.examples.labels)
            self.trainers[encoding] = replace(self.trainer, examples=examples, shape=codec.shape)
        return tuple(chosen)

    def _folds(
        self, labels: np.ndarray, training_rows: int, groups: list[Any] | None
    ) -> np.ndarray:
        """Returns the fold that validates on each row, or -1. A group stays in one fold."""
        count, rng = len(labels), np.random.default_rng(self.settings.seed)
        members = np.arange(count)
        if groups is not None:
            members = np.unique(list(map(str, groups)), return_inverse=True)[1]
        distinct = members.max() + 1
        is_few = count < CROSS_VALIDATED_BELOW or distinct < FEW_GROUPS
        folds = min(distinct, self.settings.folds or (3 if is_few or count == training_rows else 1))
        if distinct < 2:
            raise ZooError("The search needs at least two rows or groups.")
        if folds == 1 and count > training_rows:
            numbers = np.full(count, -1)
            numbers[rng.permutation(np.arange(training_rows, count))[:MAX_JUDGED_ROWS]] = 0
            return numbers
        # In the order of their labels, the rows or groups are dealt out evenly.
        order = np.lexsort(
            [rng.random(distinct), np.bincount(members, labels) / np.bincount(members)]
        )
        turns = order.argsort()[members]
        return turns % folds if folds > 1 else np.where(turns % 5, -1, 0)

    def generations(self) -> Iterator[dict[str, Any]]:
        """Runs the remaining generations, and yields each one's line of the history."""
        began = last = time.monotonic()
        while (number := len(self.progress.history)) <= self.settings.generations:
            self._evolve(number)
            yield self.progress.history[-1]
            now = time.monotonic()
            if self.settings.seconds is not None and 2 * now - last - began > self.settings.seconds:
                return
            last = now

    def run(self) -> FoundNet:
        for _ in self.generations():
            pass
        return self.finished([self.best()])[self.best()]

    def _evolve(self, number: int) -> None:
        settings, progress = self.settings, self.progress
        rng = Random(f"{settings.seed} {number}")
        if number:
            layers = fmean(2 + len(genome.layers) for genome in progress.population)
            fitness = {genome: self.fitness(genome, layers) for genome in progress.candidates}
            genomes = breed(progress.population, fitness, settings, self.space, rng)
        else:
            genomes = [
                self.start or random_genome(self.space, rng) for _ in range(settings.population)
            ]
        new = [
            canonical
            for canonical in dict.fromkeys(genome.canonical for genome in genomes)
            if canonical not in progress.candidates
        ]
        for genome, trial in zip(new, validate_all(self.trainers, new), strict=True):
            size = genome.parameters(*self.trainers[genome.encoding].shape[:2])
            progress.candidates[genome] = Candidate(number, size, *trial)
        layers = fmean(2 + len(genome.layers) for genome in genomes)
        progress.population = sorted(
            genomes, key=lambda genome: -self.fitness(genome.canonical, layers)
        )
        fittest = progress.population[0]
        candidate = progress.candidates[fittest.canonical]
        progress.history.append(
            {
                "generation": number,
                "loss": candidate.loss,
                self.outcome.main_score: candidate.score,
                "parameters": candidate.parameters,
                "chromosomes": fittest.chromosomes,
                "mean_chromosomes": fmean(genome.chromosomes for genome in genomes),
                "trained": len(progress.candidates),
                "genome": str(fittest.canonical),
            }
        )

    def fitness(self, genome: Genome, mean_layers: float = 1.0) -> float:
        """Only the paper's fitness depends on the population's mean number of layers."""
        candidate, cost = self.progress.candidates[genome], self.size_cost
        if math.isinf(candidate.loss):
            return -math.inf
        if self.settings.fitness == "paper":
            return paper_fitness(candidate.loss, 2 + len(genome.layers), mean_layers, cost)
        return -candidate.loss / self.constant_loss - cost * math.log2(candidate.parameters)

    def front(self) -> list[Genome]:
        """Returns the candidates that no smaller one beats on validation loss, smallest first."""
        front, least = [], math.inf
        for genome, candidate in sorted(
            self.progress.candidates.items(), key=lambda item: item[1][1:3]
        ):
            if candidate.loss < least:
                front.append(genome)
                least = candidate.loss
        return front

    def history(self) -> dict[str, list[dict[str, Any]]]:
        """Returns the fittest net of each generation, and each candidate's size and loss."""
        front, best = {*self.front()}, self.best()
        candidates = [
            {
                "parameters": candidate.parameters,
                "loss": float(f"{candidate.loss:.4g}"),
                "place": "best" if genome == best else "front" if genome in front else "",
            }
            for genome, candidate in self.progress.candidates.items()
            if math.isfinite(candidate.loss)
        ]
        measures = ("generation", "loss", "parameters", "chromosomes", "mean_chromosomes")
        lines = [{key: line[key] for key in measures} for line in self.progress.history]
        return {
            "generations": [line for line in lines if math.isfinite(line["loss"])],
            "candidates": candidates,
        }

    def best(self) -> Genome:
        return self.progress.population[0].canonical

    def finished(self, genomes: list[Genome]) -> dict[Genome, FoundNet]:
        """Returns the nets, trained on the validation rows too, with test scores on their cards.

        The first must come out well. Any other that diverges is left out.
        """
        refitted = spread(partial(refit, self.trainers), genomes)
        if refitted[0] is None:
            raise ZooError("Even the fittest net diverged. Start from a lower learning rate.")
        models = {
            genome: self._net(genome, weights, *self.progress.candidates[genome][-2:])
            for genome, weights in zip(genomes, refitted, strict=True)
            if weights is not None
        }
        test, history = self.corpus.rows("test"), self.history()
        linear = self._linear_scores(test) if count_rows(test) else {}
        for model in models.values():
            model.card = {"data": self.corpus.describe(), "split": self.corpus.fingerprint}
            model.history = history
            if count_rows(test):
                scores = model.evaluate(test) | linear
                model.card["metrics"] = {name: rounded(value) for name, value in scores.items()}
        if count_rows(test) > 1 and 1 < len(self.vocabulary["columns"]) <= MOST_SHUFFLED_COLUMNS:
            models[genomes[0]].card["importance"] = models[genomes[0]].importance(test)
        return models

    def _net(self, genome: Genome, weights: Weights, tilt: float, temperature: float) -> FoundNet:
        model = FoundNet(
            genome.to_dict(),
            loss=self.settings.loss,
            tilt=tilt,
            seed=self.settings.seed,
            vocabulary=self.vocabularies[genome.encoding],
        )
        last = {
            name: weight / temperature
            for name, weight in weights.items()
            if name.endswith(f">{OUTPUT}")
        }
        model.network.weights.load_state_dict(weights | last)
        model.is_trained = True
        return model.eval()

    def _linear_scores(self, test: Rows) -> dict[str, float]:
        """Scores a logistic or linear regression, with the weight decay that validates best."""
        if self.trainer.shape.is_sequence:
            return {}
        genomes = [Genome.chain(lr=0.03, weight_decay=decay) for decay in LINEAR_DECAYS]
        trials = dict(zip(genomes, validate_all(self.trainers, genomes), strict=True))
        best = min(genomes, key=lambda genome: trials[genome].loss)
        if (weights := self.trainer.refit(best)) is None:
            return {}
        model = self._net(best, weights, *trials[best][-2:])
        return as_baseline(model.scores(model.codec.labelled(test)), "linear")
