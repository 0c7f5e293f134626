"""Trains all the networks of a study, in a few stacks."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from pandas import DataFrame
from pytorch_lightning import Callback, LightningModule, Trainer

from datamodules.artificial.datamodule import ArtificialDataModule
from zoo.cluster import spread
from zoo.io.errors import ZooError
from zoo.mcnam.paper.module import PaperMCNAM
from zoo.mcnam.paper.online import BLOCK
from zoo.studies.fitting import fit
from zoo.studies.statistics import Estimate

TEST_EVERY = 25
MOST_STACKS = 8  # of one shape
KEYS = ["rule", "model", "seed", "epoch"]
ACCURACIES = ["root_accuracy", "inflection_accuracy"]
MEDIANS = "The network of median accuracy"


class Job(NamedTuple):
    """One stack, in a form that a worker can take."""

    kind: Callable[..., PaperMCNAM]
    model: dict[str, Any]
    data: dict[str, Any]
    members: list[tuple[str, str, int]]  # each network's rule, model and seed
    epochs: int
    device: str

    def fit(self) -> tuple[PaperMCNAM, "Tests"]:
        data, tests = ArtificialDataModule(**self.data), Tests(self.members)
        if not data.size("test"):
            raise ZooError("A study needs test words. Raise --data.test.")
        stack, title = self.kind(**self.model), f"{len(self.members)} networks"
        return fit(stack, data, self.epochs, self.device, title, tests), tests


def jobs(
    kind: Callable[..., PaperMCNAM], settings: Any, models: Mapping[str, dict[str, Any]]
) -> Iterator[Job]:
    """`models` holds what sets each model's networks apart. Networks with one seed share their
    language, so models can be compared pair by pair. The settings alone decide the stacks."""
    first = settings.seed * settings.networks
    data = {**settings.data.as_dict(), "languages": settings.networks, "seed": first}
    shapes = defaultdict(list)
    for rule in ArtificialDataModule(**data).rules:
        shapes[rule.shape].append(rule.name)
    for rules in shapes.values():
        each = len(rules) * len(models)
        count = min(settings.networks, MOST_STACKS, math.ceil(each * settings.networks / BLOCK))
        for seeds in np.array_split(np.arange(first, first + settings.networks), count):
            members = [
                (r, model, seed) for model in models for r in rules for seed in seeds.tolist()
            ]
            networks = [
                {
                    **models[model],
                    "seed": seed,
                    "language": ArtificialDataModule.language(rule, seed),
                }
                for rule, model, seed in members
            ]
            stack_data = data | {"rules": rules, "languages": len(seeds), "seed": int(seeds[0])}
            model = {**settings.model.as_dict(), "networks": networks}
            yield Job(kind, model, stack_data, members, settings.epochs, settings.device)


def _tested(job: Job) -> list[dict[str, Any]]:
    return job.fit()[1].rows


def train(
    kind: Callable[..., PaperMCNAM], settings: Any, models: Mapping[str, dict[str, Any]]
) -> DataFrame:
    """Returns a row for each rule, model, seed and tested epoch."""
    parts: list[Any] = spread(_tested, jobs(kind, settings, models), otherwise=map)
    results = DataFrame(list(chain(*parts)))
    ranks = {name: rank for rank, name in enumerate([*results.rule.unique(), *models])}
    return results.sort_values(KEYS, key=lambda c: c.map(ranks) if c.name in KEYS[:2] else c)


def final(results: DataFrame) -> DataFrame:
    return results[results.epoch == results.epoch.max()]


def median_networks(results: DataFrame) -> DataFrame:
    """Finds the network of median accuracy for each rule and model: the one that is bundled.

    Accuracy is the paper's measure, the share of test roots and inflections that are right. Among
    the middle networks, the one nearest to the study's means is taken, and then the lowest seed.
    """
    measures = [*ACCURACIES, "accuracy"]
    groups, rows = final(results).groupby(["rule", "model"], sort=False), []
    for _, networks in groups:
        means = {name: Estimate.of(networks[name]).mean for name in measures}
        distance = (networks[measures] - list(means.values())).abs().sum(axis=1).round(9)
        score = networks[ACCURACIES].mean(axis=1).round(9)
        is_middle = score.between(score.quantile(0.5, "lower"), score.quantile(0.5, "higher"))
        median = networks.assign(distance=distance)[is_middle].sort_values(["distance", "seed"])
        seed, *scores = median[["seed", *measures]].iloc[0]
        rows.append([int(seed), *map("{:.2f} (mean {:.2f})".format, scores, means.values())])
    return DataFrame(rows, groups.size().index, ["seed", *measures])


class Tests(Callback):
    """Tests every network as it learns."""

    def __init__(self, members: list[tuple[str, str, int]]) -> None:
        self.members = members
        self.rows: list[dict[str, Any]] = []

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        assert isinstance(pl_module, PaperMCNAM) and pl_module.corpus is not None
        self.words = pl_module.encode_words(pl_module.corpus.rows("test"))

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        assert isinstance(pl_module, PaperMCNAM)
        epoch = trainer.current_epoch + 1
        if epoch % TEST_EVERY and epoch != trainer.max_epochs:
            return
        with torch.no_grad():
            modules = pl_module.core.wiring.gates().argmax(1).tolist()
        is_right = pl_module.right_answers(self.words)
        chance = [1 / size for size in pl_module.codec.sizes]
        for member, words, task_modules in zip(self.members, is_right, modules, strict=True):
            root, *inflections = words.mean(0).tolist()
            self.rows.append(
                {
                    **dict(zip(KEYS, (*member, epoch), strict=True)),
                    "accuracy": words.all(1).mean(),
                    "root_accuracy": root,
                    "inflection_accuracy": sum(inflections) / len(inflections),
                    **{f"inflection_{n}_accuracy": a for n, a in enumerate(inflections, 1)},
                    "root_chance": chance[0],
                    "inflection_chance": sum(chance[1:]) / len(inflections),
                    "assignment": describe_assignment(task_modules),
                }
            )


ROOT_ALONE = "root alone"


def describe_assignment(modules: list[int]) -> str:
    """Says which inflections share the root's module. `modules` has each task's main one."""
    sharers = [str(n) for n, module in enumerate(modules[1:], 1) if module == modules[0]]
    return f"root with {' and '.join(sharers)}" if sharers else ROOT_ALONE


def count_assignments(results: DataFrame) -> DataFrame:
    last = final(results)
    last = last.sort_values("model", key=lambda c: c.map(list(c.unique()).index), kind="stable")
    groups = last.groupby(["model", "rule"], sort=False)
    table = groups.assignment.value_counts().unstack(fill_value=0).reindex(groups.size().index)
    names = sorted({ROOT_ALONE, *table.columns}, key=lambda name: (len(name), name))
    return table.reindex(columns=names, fill_value=0)


def chance_levels(results: DataFrame) -> dict[str, float]:
    """Returns each accuracy's chance level, where it is the same under all rules."""
    levels = {name: results[name.replace("accuracy", "chance")].unique() for name in ACCURACIES}
    return {name: values[0] for name, values in levels.items() if len(values) == 1}
