"""The activity of a parser's units, tick by tick, under the words."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from pandas import DataFrame, concat

from zoo.io.errors import ZooError
from zoo.parser.assembly import Parser
from zoo.parser.paper.blocks import CLAUSES
from zoo.parser.trace import Trace
from zoo.plots.fonts import isolated, width
from zoo.plots.style import COLOURS, heatmap, panels, short
from zoo.plots.view import View, opened
from zoo.tasks.parsing.scores import LEVELS

MOST_SHOWN, LEAST_SHOWN = 24, 0.4


def _word_inches(words: Sequence[str]) -> float:
    return max(0.45, *(width(short(word, 14), 8.4) / 72 + 0.08 for word in words))


def _name_words(axis: Any, words: Sequence[str], ticks: int, total: int) -> None:
    places = [*(ticks * (np.arange(len(words)) + 0.5)), (ticks * len(words) + total) / 2]
    axis.set_xticks(places, [*(short(word, 14) for word in words), "(end)"], size="small")


def traces(
    title: str, units: Mapping[tuple[str, str], np.ndarray], words: Sequence[str], ticks: int
) -> Figure:
    """Draws a column for each group of units, and a row for each name. A word lasts `ticks`."""
    groups, names = (list(dict.fromkeys(column)) for column in zip(*units, strict=True))
    total = len(next(iter(units.values())))
    across = _word_inches(words) * total / ticks * len(groups)
    size = 0.5 + max(width(name, 10) for name in names) / 72 + across, 1.1 + 0.36 * len(names)
    figure, (axes,) = panels(title, 1, len(groups), (max(6, size[0]), size[1]), sharey=True)
    for (group, name), values in units.items():
        axis, floor = axes[groups.index(group)], -1.25 * names.index(name)
        axis.stairs(floor + values, baseline=floor, fill=True, color=COLOURS[1])
        axis.axhline(floor, color="0.3", lw=0.6)
    for axis, group in zip(axes, groups, strict=True):
        bottom = -1.25 * (len(names) - 1)
        axis.vlines(ticks * np.arange(1, len(words) + 1), bottom, 1, color="0.8", lw=0.6)
        axis.set(xlim=(0, total), ylim=(bottom, 1.05), xlabel="A full row is an activity of 1")
        axis.set_title(group, size="medium")
        axis.tick_params(length=0)
        _name_words(axis, words, ticks, total)
    axes[0].set_yticks(0.5 - 1.25 * np.arange(len(names)), names)
    return figure


def unit_table(trace: Trace) -> DataFrame:
    heard = trace.heard
    rows = [
        (*unit, tick + 1, heard[tick], value)
        for unit, activity in trace.units.items()
        for tick, value in enumerate(activity.tolist())
    ]
    return DataFrame(rows, columns=["level", "group", "unit", "tick", "word", "activation"])


def activity(model: Any, sentence: str | Sequence[str], level: str = "roles") -> View:
    """Shows the most active labelling units of one level. The table has those of all levels."""
    if level not in LEVELS:
        raise ZooError(f"There is no level {level!r}. The levels are {', '.join(LEVELS)}.")
    parser = opened(model, Parser, "an assembled parser")
    trace = parser.trace(sentence)
    # The paper's parser has role units for three clauses, and no target for those that go unused.
    count = len(parser.predict([trace.words])[0].clauses) or CLAUSES
    unused = tuple(
        f"Clause {number + 1}" for number in range(count, CLAUSES) if level != "structure"
    )

    def worded(place: re.Match[str]) -> str:
        words = trace.contents.get(place[0])
        return place[0] if words is None else f"[{place[1]} {isolated(short(words, 20))}]"

    of_level = [unit for unit in trace.units if unit[0] == level and not unit[1].startswith(unused)]
    ranked = sorted(of_level, key=lambda unit: -trace.units[unit].max() - trace.units[unit][-1])
    kept = {unit for unit in ranked[:MOST_SHOWN] if trace.units[unit].max() >= LEAST_SHOWN}
    shown = {
        ("", re.sub(r"(?:phrase|word) (\d+)", worded, f"{unit[1]}: {unit[2]}")): trace.units[unit]
        for unit in sorted(filter(kept.__contains__, of_level), key=_in_reading_order)
    }
    shown = shown or {("", "No unit is active"): np.zeros(len(trace.heard))}
    figure = traces(f"The units of the {level} level", shown, trace.words, trace.ticks)
    return View(figure, unit_table(trace))


def _in_reading_order(unit: Sequence[str]) -> list[int]:
    return list(map(int, re.findall(r"\d+", " ".join(unit))))


def hidden(model: Any, sentence: str | Sequence[str]) -> View:
    """Shows each subnet's hidden units, in the order of the tick at which they are most active."""
    trace = opened(model, Parser, "an assembled parser").trace(sentence)
    total, count = len(trace.heard), len(trace.hidden)
    size = max(6, 1.8 + _word_inches(trace.words) * total / trace.ticks), 0.9 + 1.5 * count
    figure, axes = panels("Hidden units", count, 1, size, sharex=True)
    tables = []
    for axis, (name, values) in zip(axes[:, 0], trace.hidden.items(), strict=True):
        peaks = abs(values).argmax(0)
        order = np.lexsort([values[peaks, np.arange(len(peaks))], peaks])
        heatmap(axis, values.T[order], float(abs(values).max()), (0, total, len(order), 0))
        axis.set(ylabel=f"{name}\n{len(order):,} units", yticks=[])
        tick, unit = np.indices(values.shape).reshape(2, -1)
        columns = {"subnet": name, "unit": unit + 1, "tick": tick + 1}
        columns |= {"word": np.array(trace.heard)[tick], "activation": values.ravel()}
        tables.append(DataFrame(columns))
    _name_words(axis, trace.words, trace.ticks, total)
    return View(figure, concat(tables, ignore_index=True))
