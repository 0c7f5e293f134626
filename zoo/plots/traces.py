"""The activity of single units, tick by tick, under the words."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from zoo.plots.accuracy import COLOURS


def traces(
    title: str, units: Mapping[tuple[str, str], np.ndarray], words: Sequence[str], ticks: int
) -> Figure:
    """A column for each group of units, and a row for each name. A word lasts `ticks`."""
    groups, names = (list(dict.fromkeys(own)) for own in zip(*units, strict=True))
    figure = Figure(figsize=(1.5 + 5.5 * len(groups), 1.2 + 0.7 * len(names)), layout="constrained")
    figure.suptitle(title)
    axes = figure.subplots(len(names), len(groups), sharex=True, sharey=True, squeeze=False)
    for (group, name), values in units.items():
        axis = axes[names.index(name), groups.index(group)]
        axis.bar(np.arange(len(values)) + 0.5, values, 0.8, color=COLOURS[1])
        axis.set(ylim=(0, 1.05), yticks=[0, 1], xlim=(0, len(values)))
        axis.spines[["top", "right"]].set_visible(False)
        axis.vlines(ticks * np.arange(1, len(words) + 1), 0, 1, color="0.8", lw=0.6)
        if group == groups[0]:
            axis.set_ylabel(name, rotation=0, ha="right", va="center")
    places = [*(ticks * (np.arange(len(words)) + 0.5)), ticks * (len(words) + 1.3)]
    for top, bottom, group in zip(axes[0], axes[-1], groups, strict=True):
        top.set_title(group, size="medium")
        bottom.set_xticks(places, [*words, "(end)"], size="small")
    for axis in axes.flat:
        axis.tick_params(axis="x", length=0)
    return figure
