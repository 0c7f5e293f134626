"""Which words each module treats alike."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from matplotlib.lines import Line2D
from pandas import DataFrame, concat
from scipy.cluster.hierarchy import dendrogram, linkage

from zoo.io.errors import ZooError, at_most
from zoo.mcnam.module import MCNAM
from zoo.plots.fonts import isolated
from zoo.plots.phone_by_phone import phones_of
from zoo.plots.style import COLOURS, MARKERS, panels, short
from zoo.plots.view import View, opened

MAX_LEAVES, MAX_POINTS, MAX_MODULES = 150, 5000, 6
OTHER_COLOUR, OTHER_MARKER = "0.8", "."


class _States(NamedTuple):
    words: DataFrame  # each form, with the model's own answer
    modules: dict[str, np.ndarray]  # [words, units]


def _states(model: Any, words: Iterable[str] | None, most: int) -> _States:
    model = opened(model, MCNAM, "an MCNAM")
    if isinstance(words, str):
        raise ZooError("Give a list of words.")
    forms = list(dict.fromkeys(model.sample_forms() if words is None else words))
    if len(forms) < 3:
        raise ZooError("Give at least 3 different words to compare.")
    at_most(most, len(forms), "words")
    at_most(MAX_MODULES, len(spans := model.core.spans), "modules to show")
    for form in forms:
        phones_of(model, form)
    answers = [
        (word.analyses[0].lemma, ";".join(word.analyses[0].features))
        if word.analyses
        else ("?", "?")
        for word in model.predict(forms)
    ]
    table = DataFrame(answers, columns=["root", "inflection"]).assign(form=forms)
    hidden = model.activations(forms).hidden.double().numpy(force=True)
    modules = {name: hidden[:, span] for name, span in spans.items()}
    return _States(table[["form", "root", "inflection"]], modules)


def _commonest(values: Iterable[str], styles: Iterable[str]) -> dict[str, str]:
    return dict(zip((value for value, _ in Counter(values).most_common()), styles, strict=False))


def _root_colours(words: DataFrame) -> dict[str, str]:
    return _commonest(words.root, (colour for colour in COLOURS if colour != "#999999"))


def clusters(model: Any, words: Iterable[str] | None = None) -> View:
    """Draws a cluster tree of each module's states at the ends of the words.

    The table has each tree's leaves in order, with the distance at which each joins the one before,
    and its units.
    """
    table, modules = _states(model, words, MAX_LEAVES)
    size = 5.2 * len(modules), 1.5 + 0.22 * len(table)
    figure, (axes,) = panels("Hidden states, by average linkage", 1, len(modules), size)
    labels = [f"{isolated(short(f, 22))}  {short(i, 26)}" for f, _, i in table.to_numpy()]
    colours, tables = _root_colours(table), []
    for axis, (name, states) in zip(axes, modules.items(), strict=True):
        tree = dendrogram(linkage(states, "average"), no_plot=True)
        order, places = tree["leaves"], 5 + 10 * np.arange(len(table))
        joins = np.full(len(table), np.nan)
        for across, heights in zip(tree["icoord"], tree["dcoord"], strict=True):
            axis.plot(heights, across, color="0.3", lw=1)
            gaps = np.flatnonzero((places > across[0]) & (places - 10 < across[-1]))
            joins[gaps[np.isnan(joins[gaps])]] = heights[1]
        shades = [colours.get(root, OTHER_COLOUR) for root in table.root[order]]
        axis.scatter(0 * places, places, 40, shades, zorder=3, clip_on=False)
        axis.set_yticks(places, [labels[leaf] for leaf in order], size="small")
        axis.set(title=name, xlabel="Distance", ylim=(10 * len(table), 0), xlim=(0, None))
        axis.tick_params(axis="y", length=0, pad=7)
        if not np.ptp(states, 0).any():  # the order of the leaves would mean nothing
            axis.clear()
            axis.set_axis_off()
            axis.set_title(f"{name}: all states are equal")
        axis.spines["left"].set_visible(False)
        units = DataFrame(states).rename(columns=lambda unit: f"unit_{unit + 1}")
        leaves = concat([table.assign(module=name, distance=np.nan), units], axis=1).iloc[order]
        tables.append(leaves.assign(distance=joins))
    _legend(figure, "lower center", "Root", colours, "color", ncols=4 * len(modules))
    return View(figure, concat(tables, ignore_index=True))


def projection(model: Any, words: Iterable[str] | None = None) -> View:
    """Shows two principal components of each module's states at the ends of the words."""
    table, modules = _states(model, words, MAX_POINTS)
    figure, (axes,) = panels("Hidden states", 1, len(modules), (2.8 + 4 * len(modules), 5.6))
    colours, markers = _root_colours(table), _commonest(table.inflection, MARKERS[:8])
    tables = []
    for axis, (name, states) in zip(axes, modules.items(), strict=True):
        centred = np.pad(states - states.mean(0), ((0, 0), (0, 1)))  # a module may have one unit
        left, sizes, _ = np.linalg.svd(centred, full_matrices=False)
        x, y = (left * sizes)[:, :2].T
        tables.append(placed := table.assign(module=name, component_1=x, component_2=y))
        for marker, points in placed.groupby(placed.inflection.map(markers).fillna(OTHER_MARKER)):
            shades = [colours.get(root, OTHER_COLOUR) for root in points.root]
            axis.scatter(
                points.component_1, points.component_2, 55, shades, marker=marker, alpha=0.85
            )
        _number_points(axis, placed, list(colours))
        shares = sizes**2 / max((sizes**2).sum(), 1e-12)
        first, second = (f"Component {n + 1} ({shares[n]:.0%})" for n in range(2))
        axis.set(title=name, xlabel=first, ylabel=second)
    roots = {
        f"{number}  {isolated(root)}": colour
        for number, (root, colour) in enumerate(colours.items(), 1)
    }
    roots |= {"others": OTHER_COLOUR} if table.root.nunique() > len(colours) else {}
    markers |= {"others": OTHER_MARKER} if table.inflection.nunique() > len(markers) else {}
    _legend(figure, "right upper", "Root", roots, "color")
    _legend(figure, "right lower", "Inflection", markers, "marker")
    return View(figure, concat(tables, ignore_index=True))


def _number_points(axis: Any, points: DataFrame, roots: list[str]) -> None:
    """Puts each point's root number where no point and no other number stands."""
    taken = places = points[["component_1", "component_2"]].to_numpy()
    room = np.ptp(places, 0) * (0.04, 0.03)
    for root, place in zip(points.root, places + room * (1.1, 0), strict=True):
        if root in roots and not (abs(taken - place) <= room).all(1).any():
            taken = np.vstack([taken, place])
            axis.text(*place, str(roots.index(root) + 1), size="x-small", ha="center", va="center")


def _legend(
    figure: Any, place: str, title: str, styles: dict[str, Any], key: str, **options: Any
) -> None:
    usual: dict[str, Any] = {"ls": "", "marker": "o", "color": "0.3"}
    handles = [Line2D([], [], **{**usual, key: style}) for style in styles.values()]
    options |= {"loc": f"outside {place}", "frameon": False, "fontsize": "small"}
    figure.legend(handles, [short(label, 28) for label in styles], title=title, **options)
