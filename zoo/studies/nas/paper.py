"""The paper's search, with its settings, and a check of each of its claims."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from pandas import DataFrame

from datamodules.word_order.datamodule import WordOrderDataModule, patterns
from datamodules.word_order.grammars import CATEGORIES
from zoo.configs import read_config
from zoo.nas import Genome, Search, Settings
from zoo.nas.breeding import paper_fitness
from zoo.nas.losses import losses
from zoo.nas.network import first_weights
from zoo.nas.stack import CandidateStack
from zoo.plots import evolution, graph
from zoo.plots.patterns import grammaticality
from zoo.studies.nas.searching import STAND_IN, options, search, seeds
from zoo.studies.statistics import Estimate
from zoo.studies.study import Claim, Findings, Study

SETTINGS = Settings(**read_config("nas-paper")["search"])
START_LOSS, FINAL_LOSS, LONG_TRAINING = 0.270816, 0.000096, 3000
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
    trainer, rng = (
        replace(evolved.trainer, annealed=True, loss="cross-entropy"),
        np.random.default_rng(evolved.trainer.seed),
    )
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


def run(given: Any) -> Findings:
    lines, found, fixed = [], {}, []
    for seed in seeds(given):
        evolved, best, history = search(
            "The paper's settings", WordOrderDataModule(seed=seed), SETTINGS, given
        )
        lines += history
        found[f"Seed {seed}"] = best.genome
        fixed.append(_fixed_nets(evolved))
    results, labels = DataFrame(lines), patterns("korean", 4, 0)
    table = DataFrame(fixed).agg(["min", "median", "max"]).T.rename_axis("Net")
    shape = evolved.trainer.shape[:2]
    figures = {
        "figure-2": grammaticality(
            f"The {sum(labels.values())} grammatical patterns of 2,401, by our grammar",
            labels,
            CATEGORIES,
        ),
        "figure-3": graph.genomes("The first net", {"": FIXED["5 ReLU units"]}, *shape),
        "figure-4": evolution.generations("The fittest net of each generation", results),
        "figure-5": graph.genomes("The final nets", dict(list(found.items())[:5]), *shape),
    }
    title = f"Mean squared error on training rows, after {LONG_TRAINING:,} steps on cross-entropy"
    tables = {title: table.map("{:.6f}".format)}
    return Findings(results, list(_claims(results, found, table, given.seed)), tables, figures)


def _claims(
    results: DataFrame, found: dict[str, Genome], fixed: DataFrame, seed: int
) -> Iterator[Claim]:
    first, last = (
        results[results.generation == n].set_index("seed") for n in (0, results.generation.max())
    )
    usual = fixed["median"]
    yield Claim(
        f"The first net has a loss of {START_LOSS:.2f}.",
        f"Trained, it has {first.loss.mean():.4f}, and a constant guess "
        f"{usual['A constant guess']:.3f}. "
        f"Untrained, it has {usual['5 ReLU units, untrained']:.2f}.",
        [first.loss.mean() > START_LOSS / 2],
    )
    yield Claim(
        "Evolution lowers the loss.",
        f"From {first.loss.mean():.4f} to {last.loss.mean():.4f} on validation rows; the test "
        f"MCC is {Estimate.of(last.test_mcc)}.",
        list(last.loss < first.loss),
    )
    yield Claim(
        f"The loss falls to {FINAL_LOSS:f}.",
        f"The lowest on validation rows is {last.loss.min():.6f}.",
        list(last.loss < 2 * FINAL_LOSS),
    )
    yield Claim(
        "The genome grows from 5 chromosomes to 9.",
        f"It ends with {', '.join(map(str, last.chromosomes))}.",
        list(last.chromosomes > 5),
    )
    changes = (
        results[results.groupby("seed").genome.shift() != results.genome]
        .groupby("seed")
        .generation.max()
    )
    yield Claim(
        "It converges after generation 6.",
        f"The fittest net last changes in generation {', '.join(map(str, changes))}.",
        list(changes <= 6),
    )
    repeats = [max(Counter(genome.links).values()) for genome in found.values()]
    yield Claim(
        "The final net has a fork of repeated links.",
        f"Its most repeated link occurs {', '.join(map(str, repeats))} times.",
        [count > 1 for count in repeats],
    )
    fork = usual["The paper's final net"]
    yield Claim(
        "A linear layer of 5 units can learn the patterns.",
        f"It gets to {fork:.4f}; 5 ReLU units get to {usual['5 ReLU units']:.6f}, and 32 to "
        f"{usual['32 ReLU units']:.6f}.",
        [fork < 10 * FINAL_LOSS],
    )
    gap = _repeated_links_gap(seed)
    yield Claim(
        "The fork is a new kind of structure.",
        f"Under SGD, five links end within {gap:.0e} of one link with five times the learning "
        f"rate.",
        [gap > 1e-6],
    )
    constant, perfect = (
        paper_fitness(usual["A constant guess"], 3, 3, 0.2),
        paper_fitness(0, 4, 3, 0.2),
    )
    shallow, deep = (paper_fitness(0.6, layers, 3, 0.2) for layers in (3, 4))
    yield Claim(
        "Equation 1 favours accurate, small nets.",
        f"At R = 0.2, a constant net of 3 layers has {constant:.3f} and a perfect one of 4 has "
        f"{perfect:.3f}. "
        f"At a loss of 0.6, 3 layers have {shallow:.2f} and 4 have {deep:.2f}. Links cost nothing.",
        [perfect > constant, shallow > deep],
    )


STUDY = Study(
    title="Architecture search: the paper's experiment",
    method=(
        f"The search runs with the config nas-paper, on all 2,401 patterns of four phrases. "
        f"{STAND_IN} "
        "The paper gives neither R nor its training; we take R = 0.01 and 400 steps of Adam."
    ),
    run=run,
    options=options(3, SETTINGS),
)
