"""Bars and learning curves for tables of estimates."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from pandas import DataFrame

from zoo.plots.style import COLOURS, MARKERS, as_label, legend_below, panels


def _figure(title: str, rows: int, columns: int, width: float) -> tuple[Figure, Any]:
    size = max(7.0, width), 1 + 2.4 * rows
    return panels(title, rows, columns, size, sharex=True, sharey=True)


def _split(cells: Any) -> tuple[np.ndarray, np.ndarray]:
    mean, margin = np.array(list(cells)).T
    return mean, np.where(np.isfinite(margin), margin, 0)


def bars(title: str, table: DataFrame, chance: Mapping[str, float]) -> Figure:
    """A panel for each column of a table indexed by group and series."""
    groups, series = (table.index.unique(level) for level in (0, 1))
    figure, axes = _figure(title, len(table.columns), 1, 1.3 * len(groups))
    width, places = 0.8 / len(series), np.arange(len(groups))
    for axis, measure in zip(axes[:, 0], table.columns, strict=True):
        for number, name in enumerate(series):
            mean, margin = _split(table[measure].xs(name, level=1)[groups])
            offset = (number - (len(series) - 1) / 2) * width
            axis.bar(places + offset, mean, width, yerr=margin, color=COLOURS[number], label=name)
        if measure in chance:
            axis.axhline(chance[measure], color="black", ls=":", lw=1, label="chance")
        axis.set(ylabel=as_label(measure), ylim=(0, 1.02), xticks=places)
        axis.set_xticklabels([str(group).replace(" ", "\n", 1) for group in groups])
    return legend_below(figure)


def curves(title: str, table: DataFrame, across: str = "Epoch", inches: float = 1.7) -> Figure:
    """A panel for each column and group of a table indexed by group, series and epoch."""
    groups, series = (table.index.unique(level) for level in (0, 1))
    figure, axes = _figure(title, len(table.columns), len(groups), inches * len(groups))
    for row, measure in zip(axes, table.columns, strict=True):
        for axis, group in zip(row, groups, strict=True):
            for name, colour, marker in zip(series, COLOURS, MARKERS, strict=False):
                cells = table[measure].xs(group).xs(name)
                mean, margin = _split(cells)
                axis.plot(cells.index, mean, color=colour, marker=marker, ms=3, label=name)
                axis.fill_between(
                    cells.index, mean - margin, mean + margin, color=colour, alpha=0.2, lw=0
                )
            axis.set_ylim(0, 1.02)
        row[0].set_ylabel(as_label(measure))
    for top, bottom, group in zip(axes[0], axes[-1], groups, strict=True):
        top.set_title(group, size="medium")
        bottom.set_xlabel(across)
    return legend_below(figure)


def counts(title: str, table: DataFrame) -> Figure:
    """A bar for each row of a table of counts, divided by its columns."""
    figure, ((axis,),) = _figure(title, 1, 1, 9)
    figure.set_figheight(1.8 + 0.35 * len(table))
    names, left = [", ".join(map(str, key)) for key in table.index], np.zeros(len(table))
    for number, column in enumerate(table.columns):
        colour = COLOURS[number % len(COLOURS)]
        drawn = axis.barh(names, table[column], left=left, color=colour, label=column, ec="white")
        labels = [str(count or "") for count in table[column]]
        axis.bar_label(
            drawn, labels, label_type="center", color="white" if number == 1 else "black"
        )
        left += table[column]
    axis.set(xlabel="Networks")
    axis.locator_params(axis="x", integer=True)
    axis.invert_yaxis()
    return legend_below(figure)
