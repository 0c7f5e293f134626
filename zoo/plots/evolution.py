"""Views of an architecture search."""

from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
from pandas import DataFrame

from zoo.io.errors import ZooError
from zoo.nas.genome import INPUT, OUTPUT
from zoo.nas.module import FoundNet
from zoo.plots.graph import genomes
from zoo.plots.style import COLOURS, legend_below, panels, series, short
from zoo.plots.view import View, opened
from zoo.tasks import Rows

MOST_BARS = 25


def _logarithmic(axis: Any) -> None:
    """Labels a logarithmic axis with plain numbers, also where it spans less than a decade."""
    low, high = axis.get_view_interval()
    steps = (1,) if high > 100 * low else (1, 2, 5) if high > 4 * low else range(1, 10)
    axis.set_major_locator(LogLocator(subs=list(steps)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.6g}"))
    axis.set_minor_formatter(NullFormatter())


def generations(title: str, results: DataFrame) -> Figure:
    """Plots the fittest net of each generation, with a line for each `condition` and `seed`."""
    figure, (axes,) = panels(title, 1, 3, (9.5, 3.8))
    labels = {"loss": "Validation loss", "chromosomes": "Chromosomes", "parameters": "Weights"}
    styles = series(results.condition.unique())
    for axis, (measure, label) in zip(axes, labels.items(), strict=True):
        for name, runs in results.groupby("condition", sort=False):
            for number, (_, run) in enumerate(runs.groupby("seed")):
                style = styles[name] | {"ms": 3, "lw": 1, "label": None if number else name}
                axis.plot(run.generation, run[measure], alpha=0.8, **style)
        axis.set(xlabel="Generation", ylabel=label)
        axis.locator_params(axis="both" if measure != "loss" else "x", integer=True)
        if 0 < 10 * results[measure].min() < results[measure].max():
            axis.set_yscale("log")
            _logarithmic(axis.yaxis)
    return legend_below(figure)


def genome(model: Any) -> View:
    """Draws a found net's layers and links. The table has a row for each chromosome."""
    net = opened(model, FoundNet, "a found net")
    found, shape = net.genome, net.codec.shape[:2]
    title = f"{found.chromosomes} chromosomes, {found.parameters(*shape):,} weights"
    ends = [{"id": INPUT, "units": shape[0]}, {"id": OUTPUT, "units": shape[1]}]
    rows = [
        {"chromosome": "layer", **genes}
        for genes in [*ends, *(layer._asdict() for layer in found.layers)]
    ]
    rows += [{"chromosome": "link", **link._asdict()} for link in found.links]
    return View(genomes(title, {"": found}, *shape), DataFrame(rows).convert_dtypes())


def _record(model: Any, name: str) -> DataFrame:
    if not (rows := opened(model, FoundNet, "a found net").history.get(name)):
        raise ZooError(
            "This net has no record of its search. If the search's folder is at hand, "
            "`zoo search --resume` writes one."
        )
    return DataFrame(rows)


def history(model: Any) -> View:
    """Plots the loss, chromosomes and weights of the fittest net of each generation."""
    table = _record(model, "generations")
    figure = generations("The search", table.assign(condition="the fittest net", seed=0))
    (mean,) = figure.axes[1].plot(table.generation, table.mean_chromosomes, "--", c=COLOURS[1])
    figure.legends.pop()
    names = ["the fittest net", "the mean of the population"]
    figure.legend(
        [figure.axes[0].lines[0], mean], names, loc="outside lower center", ncols=2, frameon=False
    )
    return View(figure, table)


def front(model: Any) -> View:
    """Plots each candidate's size and loss, and marks those that no smaller one beats."""
    table = _record(model, "candidates")
    figure, ((axis,),) = panels("The Pareto front", 1, 1, (7, 4.6))
    best, edge = table[table.place == "best"], table[table.place != ""].sort_values("parameters")
    edge = edge[edge.loss == edge.loss.cummin()]
    axis.plot(table.parameters, table.loss, ".", color=COLOURS[3], alpha=0.6, label="candidates")
    axis.step(edge.parameters, edge.loss, "s-", where="post", c=COLOURS[1], ms=5, label="front")
    axis.plot(best.parameters, best.loss, "*", color=COLOURS[0], mec="black", ms=16, label="chosen")
    axis.set(xlabel="Weights", ylabel="Validation loss", xscale="log", yscale="log")
    for scale in axis.xaxis, axis.yaxis:
        _logarithmic(scale)
    return View(legend_below(figure), table)


def importance(model: Any, rows: Rows | None = None) -> View:
    """Plots the score's fall as each column is shuffled, in `rows` or in the search's test rows."""
    net = opened(model, FoundNet, "a found net")
    if not (falls := net.card.get("importance") if rows is None else net.importance(rows)):
        raise ZooError(
            "This net's card does not say which columns matter. Give labelled rows, as --input."
        )
    table = DataFrame(
        [(name, *fall) for name, fall in falls.items()], columns=["column", "fall", "sd"]
    )
    table = table.sort_values("fall", ascending=False, kind="stable", ignore_index=True)
    shown = table[:MOST_BARS]
    figure, ((axis,),) = panels("Which columns matter", 1, 1, (7, 1.4 + 0.3 * len(shown)))
    axis.barh(-shown.index, shown.fall, xerr=shown.sd, color=COLOURS[6])
    axis.set_yticks(-shown.index, map(short, shown.column))
    axis.set_xlabel(f"Fall in {'R²' if net.is_regressor else 'MCC'} when the column is shuffled")
    return View(figure, table)
