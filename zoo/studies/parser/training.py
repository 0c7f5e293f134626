"""Trains the parsers of a study, in the paper's own configuration."""

from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from pandas import DataFrame

from datamodules.grammar.datamodule import GrammarDataModule
from datamodules.parses.rows import Row, as_columns
from zoo.cluster import spread
from zoo.configs import read_config
from zoo.io.errors import ZooError
from zoo.parser import PaperParser, assemble
from zoo.parser.module import ParsingModel
from zoo.studies.fitting import fit
from zoo.studies.statistics import Estimate

SHARED, UNSHARED = "shared", "unshared"
CONFIG = "parser-1990"
DEFAULTS = {"networks": 5, "epochs": 30} | {
    f"{block}.{name}": value
    for block in ("model", "data")
    for name, value in read_config(CONFIG)[block]["init_args"].items()
}
TRAINING_METHOD = (
    f"By default, the parsers are those of the config {CONFIG}: the paper's three modules, trained "
    "on clean, rule-generated sentences with the frequencies that the paper describes."
)
SHARING = (
    "`unshared` gives each phrase block, and each clause of the Roles level, weights of its own; "
    "the two parsers of a seed have the same sentences. A parse counts only if all of it is right. "
    "Figures are means over seeds, with 95% confidence intervals. A lead counts when the interval "
    "of the paired differences lies above 0."
)


class Run(NamedTuple):
    """A run holds one seed's sentences and the parsers that learned them."""

    seed: int
    data: GrammarDataModule
    parsers: dict[str, Any]

    def rows(self, split: str) -> list[Row]:
        return [self.data.row(sentence) for sentence in self.data.trees[split] if sentence.fits()]


def each_run(
    measure: Callable[[Run], list[Any]], settings: Any, unshared: bool = True
) -> list[Any]:
    """Returns the records that `measure` makes of each seed's parsers."""
    if unshared and not settings.data.held_out:
        raise ZooError("A study needs test sentences. Raise --data.held_out.")
    seeds = range(settings.seed * settings.networks, (settings.seed + 1) * settings.networks)
    work = partial(_measured_run, measure, settings, unshared)
    return list(chain(*spread(work, seeds, otherwise=map)))


def _measured_run(measure: Callable[[Run], Any], settings: Any, unshared: bool, seed: int) -> Any:
    data = GrammarDataModule(**settings.data.as_dict(), seed=seed)

    def trained(model: Any, title: str) -> Any:
        return fit(model, data, settings.epochs, settings.device, title)

    parsers = {SHARED: trained(PaperParser(**settings.model.as_dict(), seed=seed), f"Seed {seed}")}
    if unshared:  # the other subnets train alone, so they would come out the same again
        parts = [
            trained(type(part)(**part.settings() | {"shared": False}), f"Unshared {name}")
            for name in ("phrase", "roles")
            for part in [parsers[SHARED].part(name)]
        ]
        parsers[UNSHARED] = assemble(parsers[SHARED], *parts)
    return measure(Run(seed, data, parsers))


def measured(model: ParsingModel, rows: list[Row]) -> dict[str, Any]:
    accuracy = model.evaluate(as_columns(rows))["accuracy"] if rows else float("nan")
    return {"count": len(rows), "accuracy": accuracy}


def lead(results: DataFrame, model: str, rival: str) -> Estimate:
    """Estimates the model's lead over its rival in mean accuracy, paired by seed."""
    means = results.groupby(["model", "seed"]).accuracy.mean()
    return Estimate.of(means[model] - means[rival])
