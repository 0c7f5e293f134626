"""The settings of a search."""

from dataclasses import dataclass
from typing import Any, Literal

from zoo.io.errors import ZooError

MAX_POPULATION = 1000


@dataclass(frozen=True)
class Settings:
    """How genomes evolve, and how each candidate is trained.

    Args:
        population: Genomes in a generation.
        generations: Generations after the first.
        seconds: A time budget. The search stops before a generation that would pass it.
        start: The genome to start from. By default, random small ones.
        mutation: The chance of a changed gene in each chromosome.
        cross_over: The chance that a pair of offspring swaps chromosomes.
        non_disjunction: The chance that one of a pair gains a chromosome from the other.
        strategy: With random, every generation is drawn anew.
        screening: Offspring that are bred for each one that is trained. Earlier candidates'
            fitness picks among them. By default 8, and 1 with the paper's fitness.
        fitness: The default ranks by validation loss and size; paper is its Equation 1.
        size_cost: What each doubling of the weights costs, as a share of a constant guess's loss.
            By default 0.05 over the root of the validation rows. In Equation 1, this is R.
        training_genes: Whether the learning rate, weight decay, dropout and encoding evolve too.
        encoding: How numbers are encoded. By default the search chooses.
        loss: The loss of classes, in training and validation. Amounts have squared error.
        calibrated: Whether an overconfident candidate is given a temperature, under cross-entropy.
        annealed: Whether the learning rate falls to 0 as a candidate trains.
        steps: Adam steps for each candidate. By default, by the size of the data.
        batch_size: Rows in a step. By default, by the size of the data.
        folds: With more than 1, training and validation rows are pooled and cross-validated. By
            default, tables of under 2,500 such rows get 3.
        seed: Seeds the genetic operators, the weights and the batches.
        prior_bias: Whether a candidate's output bias starts at the classes' shares, or at random.
    """

    population: int = 16
    generations: int = 12
    seconds: float | None = None
    start: dict[str, Any] | None = None
    mutation: float = 0.3
    cross_over: float = 0.4
    non_disjunction: float = 0.4
    strategy: Literal["evolution", "random"] = "evolution"
    fitness: Literal["default", "paper"] = "default"
    size_cost: float | None = None
    training_genes: bool = True
    loss: Literal["cross-entropy", "mse"] = "cross-entropy"
    annealed: bool = True
    steps: int | None = None
    batch_size: int | None = None
    folds: int | None = None
    seed: int = 0
    prior_bias: bool = True
    screening: int | None = None
    encoding: Literal["standard", "ranks", "pieces", "fine-pieces"] | None = None
    calibrated: bool = True

    def __post_init__(self) -> None:
        ranges: dict[str, tuple[float, float]] = {
            "population": (2, MAX_POPULATION),
            "folds": (1, 10),
            "screening": (1, 20),
            **dict.fromkeys(("generations", "seconds", "seed"), (0, float("inf"))),
            **dict.fromkeys(("steps", "batch_size"), (1, float("inf"))),
            **dict.fromkeys(("mutation", "cross_over", "non_disjunction", "size_cost"), (0, 1)),
        }
        for name, (least, most) in ranges.items():
            if (value := getattr(self, name)) is not None and not least <= value <= most:
                bounds = f"{least} or more" if most == float("inf") else f"from {least} to {most}"
                raise ZooError(f"{name} must be {bounds}, not {value}.")
