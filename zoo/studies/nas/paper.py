"""The paper's search, with each claim checked across the settings that the paper leaves open."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import torch
from pandas import DataFrame

from datamodules.word_order.datamodule import WordOrderDataModule, patterns
from datamodules.word_order.grammars import CATEGORIES
from zoo.configs import read_config
from zoo.io.errors import ZooError
from zoo.nas import Genome, Search, Settings
from zoo.nas.losses import losses
from zoo.nas.network import first_weights
from zoo.nas.stack import CandidateStack
from zoo.plots import evolution, graph
from zoo.plots.patterns import grammaticality
from zoo.studies.nas.searching import STAND_IN, options, search, seeds
from zoo.studies.study import Claim, Findings, Study

SETTINGS = Settings(**read_config("nas-paper")["search"])
START_LOSS, FINAL_LOSS, LONG_TRAINING = 0.270816, 0.000096, 3000
OPEN = ["steps", "R", "output bias"]
BIASES = {"random": False, "prior": True}
FORK = Genome.chain((5, "linear"))
FORK = replace(FORK, links=FORK.links[:1] + FORK.links[1:] * 5)
FIXED = {
    "5 ReLU units": Genome.chain((5,)),
    "32 ReLU units": Genome.chain((32,)),
    "The paper's final net": FORK,
}


def _fixed_nets(evolved: Search) -> dict[str, float]:
    """Returns each net's loss on its training rows, the kindest reading of the paper's figures."""
    # Under squared error, a few patterns get stuck where the output's slope is 0.
    trainer = replace(evolved.trainer, annealed=True, loss="cross-entropy", prior_bias=True)
    rng = np.random.default_rng(trainer.seed)
    stack = CandidateStack(list(FIXED.values()), trainer.shape)
    stack.set_weights([first_weights(genome, trainer.shape, rng) for genome in FIXED.values()])

    def measure() -> list[float]:
        return (
            losses(trainer.outputs(stack, trainer.examples), trainer.examples.labels, "mse")
            .mean(1)
            .tolist()
        )

    result = {"A constant guess": evolved.constant_loss, "5 ReLU units, untrained": measure()[0]}
    stack.set_weights(list(map(trainer.start, FIXED.values())))
    trainer.train(stack, trainer.batches(np.arange(len(trainer.examples))), LONG_TRAINING)
    return result | dict(zip(FIXED, measure(), strict=True))


def _repeated_links_gap(seed: int) -> float:
    """Measures how far five links end from one link with five times their rate, under SGD."""
    rng = torch.Generator().manual_seed(seed)
    hidden, wanted, five = (
        torch.randn(size, generator=rng).double() for size in ((64, 5), 64, (5, 5))
    )
    nets = [
        (five.requires_grad_(), 0.01),
        (five.detach().sum(0, keepdim=True).requires_grad_(), 0.05),
    ]
    for links, lr in nets:
        for _ in range(10):
            (gradient,) = torch.autograd.grad(
                ((hidden @ links.T).sum(1) - wanted).square().mean(), links
            )
            links.data -= lr * gradient
    return (five.sum(0) - nets[1][0]).abs().max().item()


def _outcome(history: list[dict[str, Any]], genome: Genome) -> dict[str, Any]:
    """Sums up one search, in the terms of the paper's claims."""
    first, last = history[0]["loss"], history[-1]["loss"]
    enough = first - 0.9 * (first - min(line["loss"] for line in history))
    return {
        "first loss": first,
        "last loss": last,
        "chromosomes": genome.chromosomes,
        "copies of a link": max(Counter(genome.links).values()),
        "converged in": next(line["generation"] for line in history if line["loss"] <= enough),
    }


def run(given: Any) -> Findings:
    for name, kind in ("steps", int), ("size_costs", int | float):
        if not given[name] or not all(isinstance(value, kind) for value in given[name]):
            raise ZooError(f"--{name} takes a list such as {STUDY.options[name][0]}.")
    conditions = {
        (steps, rate, bias): replace(SETTINGS, steps=steps, size_cost=rate, prior_bias=BIASES[bias])
        for steps, rate, bias in product(given.steps, given.size_costs, BIASES)
    }
    drawn = given.size_costs[0], "random"  # the figures cannot show every condition
    lines, outcomes, shown, fixed = [], [], [], []
    found: dict[str, Genome] = {}
    for seed in seeds(given):
        data = WordOrderDataModule(seed=seed)
        for values, settings in conditions.items():
            name = "{} steps, R = {}, {} bias".format(*values)
            evolved, best, history = search(name, data, settings, given)
            keys = dict(zip(OPEN, values, strict=True))
            lines += [keys | line for line in history]
            outcomes.append(keys | _outcome(history, best.genome))
            if values[1:] == drawn:
                label = f"{settings.steps} steps"
                shown += [line | {"condition": label} for line in history]
                found.setdefault(label, best.genome)
        fixed.append(_fixed_nets(evolved))
    runs, labels = DataFrame(outcomes).set_index(OPEN), patterns("korean", 4, 0)
    table = DataFrame(fixed).agg(["min", "median", "max"]).T.rename_axis("Net")
    shape = evolved.trainer.shape[:2]
    figures = {
        "figure-2": grammaticality(
            f"The {sum(labels.values())} grammatical patterns of 2,401, by our grammar",
            labels,
            CATEGORIES,
        ),
        "figure-3": graph.genomes("The first net", {"": FIXED["5 ReLU units"]}, *shape),
        "figure-4": evolution.generations("The fittest net of each generation", DataFrame(shown)),
        "figure-5": graph.genomes("The first seed's final nets", found, *shape),
    }
    counts = _checks(runs).groupby(OPEN, sort=False).sum()
    title = f"Mean squared error on training rows, after {LONG_TRAINING:,} steps on cross-entropy"
    tables = {
        f"The runs, of {given.runs}, in which each claim holds": counts,
        "Medians of the runs": runs.groupby(OPEN, sort=False).median().map("{:.3g}".format),
        title: table.map("{:.6f}".format),
    }
    claims = [*_open_claims(counts, given.runs), *_other_claims(runs, table["median"], given.seed)]
    return Findings(DataFrame(lines), claims, tables, figures)


def _checks(runs: DataFrame) -> DataFrame:
    """Tells for each run whether it bears out each claim."""
    has_fallen = runs["last loss"] < runs["first loss"]
    return DataFrame(
        {
            f"The first net has a loss of {START_LOSS:.2f} (within 0.07 counts).": (
                (runs["first loss"] - START_LOSS).abs() < 0.07
            ),
            "Evolution lowers the loss.": has_fallen,
            "The genome grows from 5 chromosomes to 9 (8 or more count).": runs.chromosomes >= 8,
            "The final net has repeated links.": runs["copies of a link"] > 1,
            "It converges by generation 6 (90% of the loss's fall counts).": (
                has_fallen & (runs["converged in"] <= 6)
            ),
        }
    )


def _open_claims(counts: DataFrame, runs: int) -> Iterator[Claim]:
    """A claim holds under a setting if it does so in most of that setting's runs."""
    for statement, held in counts.items():
        by_steps = held.groupby("steps", sort=False).agg(["sum", "size"]).itertuples()
        listed = ", ".join(f"{n} of {runs * size} at {steps} steps" for steps, n, size in by_steps)
        yield Claim(str(statement), f"The runs that show it are {listed}.", list(held > runs / 2))


def _other_claims(runs: DataFrame, fixed: Any, seed: int) -> Iterator[Claim]:
    yield Claim(
        f"The loss falls to {FINAL_LOSS:f}.",
        "That depends on the paper's labels. On ours, the lowest on validation rows is "
        f"{runs['last loss'].min():.6f}.",
        None,
    )
    fork = fixed["The paper's final net"]
    yield Claim(
        "A linear layer of 5 units can learn the patterns.",
        f"That depends on the paper's labels. On ours, it gets to {fork:.4f}; 5 ReLU units get to "
        f"{fixed['5 ReLU units']:.6f}, and 32 to {fixed['32 ReLU units']:.6f}.",
        None,
    )
    gap = _repeated_links_gap(seed)
    yield Claim(
        "The fork is a new kind of structure.",
        f"Under SGD, five links end within {gap:.0e} of one link with five times the learning "
        "rate, whatever the labels.",
        [gap > 1e-6],
    )


STUDY: Study = Study(
    title="Architecture search: the paper's experiment",
    method=(
        "The search runs with the config nas-paper, on all 2,401 patterns of four phrases. "
        f"{STAND_IN} The paper gives neither the length of a candidate's training, nor R, nor the "
        "first weights, so the search runs under each combination of --steps, --size_costs and an "
        "output bias that starts at random or at the classes' prior. A verdict counts the "
        "combinations under which most runs bear the claim out. Figures 4 and 5 show the first R "
        "with a random bias."
    ),
    run=run,
    options=options(5, SETTINGS)
    | {
        "steps": ([5, 20, 50, 400], "The lengths of a candidate's training to try."),
        "size_costs": ([0.01, 0.2], "The values of R, in Equation 1, to try."),
    },
)
