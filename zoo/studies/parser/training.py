"""Trains the parsers of a study: for each seed, one with shared weights and one without."""

from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from pandas import DataFrame

from datamodules.grammar.datamodule import GrammarDataModule, paper_row
from datamodules.parses.rows import Row, as_columns
from zoo.cluster import spread
from zoo.io.errors import ZooError
from zoo.parser import PaperParser, assemble
from zoo.parser.module import ParsingModel
from zoo.studies.fitting import fit
from zoo.studies.statistics import Estimate

SHARED, UNSHARED = "shared", "unshared"
PAPER_SIZE = {
    "data.sentences": 200,
    "data.held_out": 1000,
    "data.noise": 0.0,
    "data.batch_size": 160,
}
SHARING = (
    "`unshared` gives each phrase block, and each clause of the Roles level, weights of its own; "
    "the two parsers of a seed have the same sentences. A parse counts only if all of it is right. "
    "Figures are means over seeds, with 95% confidence intervals. A lead counts when the interval "
    "of the paired differences lies above 0."
)


class Pair(NamedTuple):
    seed: int
    data: GrammarDataModule
    parsers: dict[str, Any]

    def rows(self, split: str) -> list[Row]:
        return [paper_row(sentence) for sentence in self.data.trees[split] if sentence.fits()]


def each_pair(
    measure: Callable[[Pair], list[dict[str, Any]]], settings: Any
) -> list[dict[str, Any]]:
    """Returns the records that `measure` makes of each seed's parsers."""
    if not settings.data.held_out:
        raise ZooError("A study needs test sentences. Raise --data.held_out.")
    seeds = range(settings.seed * settings.networks, (settings.seed + 1) * settings.networks)
    return list(chain(*spread(partial(_measured_pair, measure, settings), seeds, otherwise=map)))


def _measured_pair(measure: Callable[[Pair], Any], settings: Any, seed: int) -> Any:
    data = GrammarDataModule(**settings.data.as_dict(), seed=seed)

    def trained(model: Any, title: str) -> Any:
        return fit(model, data, settings.epochs, settings.device, title)

    shared = trained(PaperParser(**settings.model.as_dict(), seed=seed), f"Seed {seed}")
    # The other subnets train alone, so they would come out the same again.
    unshared = [
        trained(type(part)(**part.settings() | {"shared": False}), f"Unshared {name}")
        for name in ("phrase", "roles")
        for part in [shared.part(name)]
    ]
    return measure(Pair(seed, data, {SHARED: shared, UNSHARED: assemble(shared, *unshared)}))


def measured(model: ParsingModel, rows: list[Row]) -> dict[str, Any]:
    accuracy = model.evaluate(as_columns(rows))["accuracy"] if rows else float("nan")
    return {"count": len(rows), "accuracy": accuracy}


def lead(results: DataFrame, model: str, rival: str) -> Estimate:
    """Estimates the model's lead over its rival in mean accuracy, paired by seed."""
    means = results.groupby(["model", "seed"]).accuracy.mean()
    return Estimate.of(means[model] - means[rival])
