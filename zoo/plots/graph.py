"""Genomes as graphs, from left to right, with an arrow for each link."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import pairwise
from statistics import fmean
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch
from matplotlib.path import Path

from zoo.nas.genome import INPUT, OUTPUT, Genome, Link
from zoo.plots.style import COLOURS, panels

COLUMN, WIDTH, HEIGHT, LANE = 1.8, 1.1, 0.8, 0.3  # in inches


def _route(genome: Genome, link: Link) -> list[Any]:
    """A link has a lane of its own in each column that it skips, so it crosses no layer."""
    skipped = range(genome.depths[link.source] + 1, genome.depths[link.target])
    return [link.source, *((link, depth) for depth in skipped), link.target]


def _places(genome: Genome) -> dict[Any, tuple[float, float]]:
    """Places the layers in columns, each in the order of what feeds it."""
    columns: dict[int, dict[Any, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for link in genome.links:
        for depth, (source, node) in enumerate(pairwise(_route(genome, link)), 1):
            columns[genome.depths[link.source] + depth][node].append(source)
    places: dict[Any, tuple[float, float]] = {INPUT: (0, 0)}
    for depth, sources in sorted(columns.items()):
        levels = {
            node: fmean(places[source][1] for source in feeders)
            for node, feeders in sources.items()
        }
        nodes = sorted(levels, key=levels.__getitem__)
        sizes = np.array([LANE if isinstance(node, tuple) else HEIGHT + 0.2 for node in nodes])
        centres = sizes.cumsum() - sizes / 2 - sizes.sum() / 2
        places |= {node: (COLUMN * depth, y) for node, y in zip(nodes, centres, strict=True)}
    return places


def _height(genome: Genome) -> float:
    return 2 * max(abs(y) for _, y in _places(genome).values()) + HEIGHT + 0.1


def _draw(axis: Any, genome: Genome, inputs: int, outputs: int) -> None:
    texts = {INPUT: f"input\n{inputs:,}", OUTPUT: f"output\n{outputs}"}
    for hidden in genome.layers:
        notes = "\nrecurrent" * hidden.recurrent + f"\ndropout {hidden.dropout:g}" * bool(
            hidden.dropout
        )
        texts[hidden.id] = f"layer-{hidden.id}\n{hidden.units} {hidden.activation}{notes}"
    places = {node: np.array(place) for node, place in _places(genome).items()}
    for layer, text in texts.items():
        corner, colour = (
            places[layer] - (WIDTH / 2, HEIGHT / 2),
            COLOURS[1 if layer > OUTPUT else 3],
        )
        shape = WIDTH, HEIGHT, "round,pad=0,rounding_size=0.1"
        axis.add_patch(FancyBboxPatch(corner, *shape, fc="white", ec=colour, lw=1.5))
        axis.text(*places[layer], text, ha="center", va="center")
    half, bend = np.array([WIDTH / 2, 0]), np.array([(COLUMN - WIDTH) / 2, 0])
    for link, count in Counter(genome.links).items():
        route = [places[node] for node in _route(genome, link)]
        # The ends lean towards where the link goes, so that arrows do not cover each other.
        for end, other in (0, 1), (-1, -2):
            route[end] = route[end] + (0, np.clip((route[other] - route[end])[1] / 3, -0.25, 0.25))
        points, codes = [], list[Any]()
        for start, stop in pairwise(route):
            points += [start + half, start + half + bend, stop - half - bend, stop - half]
            codes += [Path.LINETO if codes else Path.MOVETO, *[Path.CURVE4] * 3]
        for shift in min(0.1, LANE / count) * (np.arange(count) - (count - 1) / 2):
            path = Path(np.array(points) + np.array([0, shift]), codes)
            axis.add_patch(
                FancyArrowPatch(path=path, arrowstyle="-|>", mutation_scale=10, color="0.3")
            )
    axis.set_ylim(_height(genome) / 2, -_height(genome) / 2)
    axis.set_axis_off()


def genomes(title: str, named: Mapping[str, Genome], inputs: int, outputs: int) -> Figure:
    heights = list(map(_height, named.values()))
    across = COLUMN * max(genome.depths[OUTPUT] for genome in named.values())
    size = across + WIDTH + 0.4, 0.4 + sum(heights) + 0.35 * len(named)
    figure, axes = panels(title, len(named), 1, size, height_ratios=heights)
    for axis, (name, genome) in zip(axes[:, 0], named.items(), strict=True):
        _draw(axis, genome, inputs, outputs)
        axis.set_xlim(-WIDTH / 2 - 0.1, across + WIDTH / 2 + 0.1)
        axis.set_title(name, loc="left", size="medium")
    return figure
