"""A word being recognised, phone by phone."""

from itertools import accumulate
from typing import Any

import numpy as np
from pandas import DataFrame, concat

from zoo.io.errors import ZooError, at_most
from zoo.mcnam.module import MCNAM
from zoo.plots.fonts import is_right_to_left, isolated
from zoo.plots.style import COLOURS, panels, series, short
from zoo.plots.view import View, opened

MAX_PHONES, SHOWN, LEAST_SHOWN = 60, 6, 0.1


def phones_of(model: MCNAM, word: str) -> list[str]:
    if isinstance(word, str) and "\t" in word.strip():
        raise ZooError(f"{short(word)!r} has several columns. Give one word a line.")
    if not isinstance(word, str) or not (phones := model.phones(word)):
        raise ZooError(f"The model cannot read {short(word)!r}: it has other letters.")
    at_most(MAX_PHONES, len(phones), "phones in the word")
    return phones


def recognition(model: Any, word: str) -> View:
    """Shows the probability of each root and inflection, if the word ended after each phone."""
    model = opened(model, MCNAM, "an MCNAM")
    phones = phones_of(model, word)
    _, *activations = model.activations(list(accumulate(phones)))
    steps = np.arange(1, len(phones) + 1)
    best = model.predict([word])[0].analyses[:1]
    answer = "".join(
        f": {isolated(short(a.lemma, 20))} {short(';'.join(a.features))}" for a in best
    )
    size = max(7.5, 3 + 0.3 * len(phones)), 5
    figure, axes = panels(isolated(short(word, 20)) + answer, 2, 1, size, sharex=True)
    answered = (
        [analysis.lemma for analysis in best],
        [tag for analysis in best for tag in analysis.features],
    )
    tables, parts = [], zip(axes[:, 0], model.output_units(), activations, answered, strict=True)
    for task, (axis, (names, _), values, answer_units) in zip(
        ("root", "inflection"), parts, strict=True
    ):
        chances = values.numpy(force=True)
        strength = chances.max(0) + 2 * chances[-1] + 3 * np.isin(names, answer_units)
        order = np.argsort(-strength, kind="stable")[: max(SHOWN, len(answer_units))]
        shown = order[strength[order] >= LEAST_SHOWN]
        lines = [
            axis.plot(steps, chances[:, unit], ms=5, lw=1.6, **style)[0]
            for unit, style in series(shown).items()
        ]
        labels, note = (
            [short(names[unit], 20) for unit in shown],
            None if lines else "None is active",
        )
        axis.legend(
            lines, labels, title=note, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False
        )
        axis.set(ylim=(-0.04, 1.04), ylabel=f"{task.capitalize()} units")
        axis.grid(axis="y", color=COLOURS[3], alpha=0.2)
        step, unit = np.indices(chances.shape).reshape(2, -1)
        columns = {"step": step + 1, "phone": np.array(phones)[step], "task": task}
        columns |= {"unit": np.array(names)[unit], "probability": chances.ravel()}
        tables.append(DataFrame(columns))
    axis.set_xticks(steps, phones, size="x-large")
    axis.set_xlabel("Heard so far" + ", from the right" * is_right_to_left(word))
    if is_right_to_left(word):
        axis.invert_xaxis()
    return View(figure, concat(tables, ignore_index=True))
