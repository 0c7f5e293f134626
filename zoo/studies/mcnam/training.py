"""Trains all the networks of a study, in as few stacks as their shapes allow."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

import torch
from pandas import DataFrame
from pytorch_lightning import Callback, LightningModule, Trainer

from datamodules.artificial.datamodule import ArtificialDataModule
from zoo.errors import ZooError
from zoo.mcnam.paper.stack import Stack
from zoo.progress import Progress

TEST_EVERY = 25
KEYS = ["rule", "model", "seed", "epoch"]
ACCURACIES = ["root_accuracy", "inflection_accuracy"]


def train(
    kind: Callable[..., Stack], settings: Any, models: Mapping[str, dict[str, Any]]
) -> DataFrame:
    """A row for each rule, model, seed and tested epoch.

    `models` holds what sets each model's networks apart. Networks with one seed share their
    language, so models can be compared pair by pair.
    """
    first = settings.seed * settings.networks
    data_settings = {**settings.data.as_dict(), "languages": settings.networks, "seed": first}
    shapes = defaultdict(list)
    for rule in ArtificialDataModule(**data_settings).rules:
        shapes[rule.shape].append(rule.name)
    rows = []
    for rules in shapes.values():
        data_settings["rules"] = rules
        data = ArtificialDataModule(**data_settings)
        if not data.size("test"):
            raise ZooError("A study needs test words. Raise --data.test.")
        members = [(rule, model, seed) for model in models for rule in rules for seed in data.seeds]
        networks = [
            {**models[model], "seed": seed, "language": data.language(rule, seed)}
            for rule, model, seed in members
        ]
        tests = Tests(members)
        Trainer(
            accelerator="cpu",
            max_epochs=settings.epochs,
            callbacks=[tests, Progress(f"{len(members)} networks")],
            logger=False,
            enable_checkpointing=False,
            enable_model_summary=False,
            limit_val_batches=0,
        ).fit(kind(networks=networks, **settings.model.as_dict()), datamodule=data)
        rows += tests.rows
    results = DataFrame(rows)
    ranks = {name: rank for rank, name in enumerate([*results.rule.unique(), *models])}
    return results.sort_values(KEYS, key=lambda c: c.map(ranks) if c.name in KEYS[:2] else c)


def final(results: DataFrame) -> DataFrame:
    return results[results.epoch == results.epoch.max()]


class Tests(Callback):
    """Tests every network as it learns."""

    def __init__(self, members: list[tuple[str, str, int]]) -> None:
        self.members = members
        self.rows: list[dict[str, Any]] = []

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        assert isinstance(pl_module, Stack) and pl_module.corpus is not None
        self._words = pl_module.vocabulary.encode(pl_module.corpus.rows("test"))

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        assert isinstance(pl_module, Stack)
        epoch = trainer.current_epoch + 1
        if epoch % TEST_EVERY and epoch != trainer.max_epochs:
            return
        with torch.no_grad():
            modules = pl_module.core.wiring.gates().argmax(1).tolist()
        accuracies = pl_module.accuracies(self._words).tolist()
        chance = [1 / size for size in pl_module.vocabulary.sizes]
        for member, (root, *inflections), own in zip(
            self.members, accuracies, modules, strict=True
        ):
            self.rows.append(
                {
                    **dict(zip(KEYS, (*member, epoch), strict=True)),
                    "root_accuracy": root,
                    "inflection_accuracy": sum(inflections) / len(inflections),
                    **{f"inflection_{n}_accuracy": a for n, a in enumerate(inflections, 1)},
                    "root_chance": chance[0],
                    "inflection_chance": sum(chance[1:]) / len(inflections),
                    "assignment": describe_assignment(own),
                }
            )


ROOT_ALONE = "root alone"


def describe_assignment(modules: list[int]) -> str:
    """Which inflections share the root's module. `modules` has each task's main one."""
    sharers = [str(n) for n, module in enumerate(modules[1:], 1) if module == modules[0]]
    return f"root with {' and '.join(sharers)}" if sharers else ROOT_ALONE


def count_assignments(results: DataFrame) -> DataFrame:
    last = final(results)
    last = last.sort_values("model", key=lambda c: c.map(list(c.unique()).index), kind="stable")
    groups = last.groupby(["model", "rule"], sort=False)
    table = groups.assignment.value_counts().unstack(fill_value=0).reindex(groups.size().index)
    return table[sorted(table.columns, key=lambda name: (len(name), name))]


def chance_levels(results: DataFrame) -> dict[str, float]:
    """For each accuracy whose chance level is the same under all rules."""
    levels = {name: results[name.replace("accuracy", "chance")].unique() for name in ACCURACIES}
    return {name: values[0] for name, values in levels.items() if len(values) == 1}
