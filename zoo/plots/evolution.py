"""Figures of an architecture search."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure
from pandas import DataFrame

from zoo.nas.genome import INPUT, OUTPUT, Genome
from zoo.plots.accuracy import COLOURS, MARKERS


def genomes(title: str, own: Mapping[str, Genome], inputs: int, outputs: int) -> Figure:
    """Each as a graph from left to right, with an arrow for each link."""
    figure = Figure(figsize=(8, 0.5 + 2.2 * len(own)), layout="constrained")
    figure.suptitle(title)
    for axis, (name, genome) in zip(
        figure.subplots(len(own), squeeze=False)[:, 0], own.items(), strict=True
    ):
        texts = {INPUT: f"input\n{inputs}", OUTPUT: f"output\n{outputs}"}
        texts |= {
            x.id: "recurrent\n" * x.recurrent + f"{x.activation}\n{x.units}" for x in genome.layers
        }
        boxes, depths = {}, genome.depths
        for layer, text in texts.items():
            peers = [other for other in texts if depths[other] == depths[layer]]
            place = (
                (depths[layer] + 0.5) / (depths[OUTPUT] + 1),
                (peers.index(layer) + 1) / (len(peers) + 1),
            )
            style = {"boxstyle": "round,pad=0.4", "fc": "white", "ec": COLOURS[1]}
            boxes[layer] = axis.text(*place, text, ha="center", va="center", bbox=style)
        for (source, target), count in Counter(genome.links).items():
            is_skip = depths[target] > depths[source] + 1
            for bend in 0.14 * (np.arange(count) - (count - 1) / 2) + 0.25 * is_skip:
                arrow = {"arrowstyle": "-|>", "color": "0.3", "connectionstyle": f"arc3,rad={bend}"}
                axis.annotate(
                    "",
                    boxes[target].get_position(),
                    boxes[source].get_position(),
                    arrowprops=arrow | {"shrinkA": 32, "shrinkB": 32},
                )
        axis.set_title(name, loc="left", size="medium")
        axis.set_axis_off()
    return figure


def history(title: str, results: DataFrame) -> Figure:
    """The fittest net of each generation: a line for each `condition` and `seed`."""
    figure = Figure(figsize=(9, 4), layout="constrained")
    figure.suptitle(title)
    labels = {"loss": "Validation loss", "chromosomes": "Chromosomes", "parameters": "Weights"}
    for axis, (measure, label) in zip(figure.subplots(1, 3), labels.items(), strict=True):
        conditions = results.groupby("condition", sort=False)
        for (name, runs), colour, marker in zip(conditions, COLOURS, MARKERS, strict=False):
            for number, (_, run) in enumerate(runs.groupby("seed")):
                style = {"color": colour, "marker": marker, "ms": 3, "lw": 1, "alpha": 0.8}
                axis.plot(run.generation, run[measure], label=None if number else name, **style)
        axis.set(
            xlabel="Generation",
            ylabel=label,
            yscale="linear" if measure == "chromosomes" else "log",
        )
        if measure == "chromosomes":
            axis.locator_params(axis="y", integer=True)
        axis.spines[["top", "right"]].set_visible(False)
    figure.legend(
        *axis.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False
    )
    return figure


def grammaticality(title: str, labels: Mapping[str, int], categories: tuple[str, ...]) -> Figure:
    """Patterns of four: a panel for each last phrase, the first two down and the third across."""
    figure = Figure(figsize=(11, 8), layout="constrained")
    figure.suptitle(title)
    pairs = [f"{a} {b}" for a in categories for b in categories]
    for axis, last in zip(
        figure.subplots(1, len(categories), sharey=True), categories, strict=True
    ):
        cells = np.array(
            [[labels[f"{pair} {third} {last}"] for third in categories] for pair in pairs]
        )
        axis.pcolormesh(cells, cmap="Blues", vmin=-0.08, vmax=1.2, ec="white", lw=0.5)
        axis.set_title(f"... {last}", size="medium")
        axis.set_xticks(np.arange(len(categories)) + 0.5, categories, rotation=90, size="small")
        axis.set_yticks(np.arange(len(pairs)) + 0.5, pairs, size="x-small")
        axis.set_ylim(len(pairs), 0)
    figure.supxlabel("Third phrase")
    figure.supylabel("First and second phrase")
    return figure
