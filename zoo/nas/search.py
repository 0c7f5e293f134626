"""The variable chromosome genetic algorithm."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from random import Random
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from zoo.cluster import spread
from zoo.io.errors import ZooError
from zoo.nas.breeding import breed, paper_fitness
from zoo.nas.codec import TableCodec, build_vocabulary
from zoo.nas.examples import Examples
from zoo.nas.genome import Genome
from zoo.nas.losses import losses
from zoo.nas.module import FoundNet
from zoo.nas.operators import Space, random_genome
from zoo.nas.settings import Settings
from zoo.nas.training import MAX_JUDGED_ROWS, CandidateTrainer
from zoo.tasks.corpus import Corpus, global_seed

CROSS_VALIDATED_BELOW = 2500


class Candidate(NamedTuple):
    generation: int  # in which it first appeared
    parameters: int
    loss: float
    mcc: float
    tilt: float  # the logit adjustment, under the name that a found net stores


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
        self.vocabulary = build_vocabulary(rows, corpus.facts())
        codec = TableCodec(self.vocabulary)
        examples, shape = Examples(*codec.labelled(rows)), codec.shape
        codec.labelled(corpus.rows("test"))  # so that a fault in them shows before the search
        self.space, self.progress = Space(shape.is_sequence, settings.training_genes), SearchState()
        self.start = None if settings.start is None else Genome.from_dict(settings.start)
        if self.start is not None and not self.space.admits(self.start):
            raise ZooError(
                "A sequence needs a recurrent layer in the start genome, and a table none."
            )
        count = len(examples)
        folds = self._folds(examples.labels.numpy(), len(train[codec.target]))
        # A larger net must gain more than the luck of the validation rows could give it.
        usual = 0.25 / math.sqrt(np.count_nonzero(folds >= 0))
        self.size_cost = usual if settings.size_cost is None else settings.size_cost
        batch_size = settings.batch_size or (64 if count < 2500 else 128 if count < 20_000 else 512)
        steps = settings.steps or int(np.clip(20 * count // batch_size, 200, 1000))
        self.trainer = CandidateTrainer(
            examples,
            codec.classes,
            folds,
            shape,
            steps,
            batch_size,
            settings.loss,
            settings.annealed,
            settings.seed,
            device,
            prior_bias=settings.prior_bias,
        )
        constant = self.trainer.constant_guess[..., None].expand(1, -1, count)
        self.constant_loss = losses(constant, examples.labels, settings.loss).mean().item()

    def _folds(self, labels: np.ndarray, training_rows: int) -> np.ndarray:
        count, rng = len(labels), np.random.default_rng(self.settings.seed)
        folds = self.settings.folds or (
            3 if count < CROSS_VALIDATED_BELOW or count == training_rows else 1
        )
        numbers = np.full(count, -1)
        if folds > 1:  # each class is dealt out evenly
            numbers[np.lexsort([rng.random(count), labels])] = np.arange(count) % folds
        elif count == training_rows:
            raise ZooError("The search needs validation rows, or more than 1 fold.")
        else:
            numbers[rng.permutation(np.arange(training_rows, count))[:MAX_JUDGED_ROWS]] = 0
        return numbers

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
            genomes = breed(progress.population, settings, self.space, rng)
        else:
            genomes = [
                self.start or random_genome(self.space, rng) for _ in range(settings.population)
            ]
        new = [
            canonical
            for canonical in dict.fromkeys(genome.canonical for genome in genomes)
            if canonical not in progress.candidates
        ]
        for genome, trial in zip(new, self.trainer.validate(new), strict=True):
            size = genome.parameters(*self.trainer.shape[:2])
            progress.candidates[genome] = Candidate(number, size, *trial)
        layers = fmean(2 + len(genome.layers) for genome in genomes)
        progress.population = sorted(
            genomes, key=lambda genome: -self._fitness(genome.canonical, layers)
        )
        fittest = progress.population[0]
        candidate = progress.candidates[fittest.canonical]
        progress.history.append(
            {
                "generation": number,
                "loss": candidate.loss,
                "mcc": candidate.mcc,
                "parameters": candidate.parameters,
                "chromosomes": fittest.chromosomes,
                "mean_chromosomes": fmean(genome.chromosomes for genome in genomes),
                "trained": len(progress.candidates),
                "genome": str(fittest.canonical),
            }
        )

    def _fitness(self, genome: Genome, mean_layers: float) -> float:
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
        models: dict[Genome, FoundNet] = {}
        test, trainer = self.corpus.rows("test"), self.trainer
        history = self.history()
        for genome, weights in zip(genomes, spread(trainer.refit, genomes), strict=True):
            if weights is None:
                continue
            model = FoundNet(
                genome.to_dict(),
                loss=trainer.loss,
                tilt=self.progress.candidates[genome].tilt,
                seed=trainer.seed,
                vocabulary=self.vocabulary,
            )
            model.network.weights.load_state_dict(weights)
            model.card = {"data": self.corpus.describe(), "split": self.corpus.fingerprint}
            model.history, model.is_trained = history, True
            if test[self.vocabulary["target"]]:
                model.card["metrics"] = {k: round(v, 4) for k, v in model.evaluate(test).items()}
            models[genome] = model.eval()
        if genomes[0] not in models:
            raise ZooError("Even the fittest net diverged. Start from a lower learning rate.")
        return models
