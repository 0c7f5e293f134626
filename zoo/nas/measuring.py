"""Scores a found net's outputs, and measures which columns they depend on."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from zoo.nas.codec import LabelledRows, TableCodec
from zoo.nas.outcomes import Amounts, Outcome
from zoo.tasks.table.intervals import amount_intervals, class_intervals
from zoo.tasks.table.scores import score, score_amounts

SHUFFLES, SHUFFLED_ROWS, SHUFFLED_CELLS = 5, 2000, 200_000_000


def measure(
    outcome: Outcome, outputs: np.ndarray, labels: np.ndarray, adjustment: float = 0.0
) -> dict[str, float]:
    """Returns the scores of [rows, outputs], with the number of rows."""
    readout = outcome.readout(outputs, adjustment)
    if isinstance(outcome, Amounts):
        return score_amounts(outcome.scale * readout[:, 0], outcome.scale * labels)
    return score(outcome.readout(outputs), readout.argmax(1), labels)


def bounds(
    outcome: Outcome,
    outputs: np.ndarray,
    labels: np.ndarray,
    adjustment: float = 0.0,
    groups: Sequence[Any] | None = None,
) -> dict[str, float]:
    """Returns the 95% intervals of those scores."""
    readout = outcome.readout(outputs, adjustment)
    if isinstance(outcome, Amounts):
        return amount_intervals(outcome.scale * readout[:, 0], outcome.scale * labels, groups)
    return class_intervals(outcome.readout(outputs), readout.argmax(1), labels, groups)


def as_baseline(scores: dict[str, float], name: str) -> dict[str, float]:
    """Renames scores, such as `mcc` to `mcc_linear`, to stand beside a net's own."""
    return {f"{metric}_{name}": value for metric, value in scores.items() if metric != "rows"}


def permutation_importance(
    codec: TableCodec, rows: LabelledRows, main_score: Callable[[LabelledRows], float]
) -> dict[str, list[float]]:
    """Returns the mean and the deviation of the score's fall as each column is shuffled."""
    rng, cells = np.random.default_rng(0), SHUFFLES * len(codec.columns) * rows.units.shape[1]
    count = np.clip(SHUFFLED_CELLS // cells, 50, SHUFFLED_ROWS)
    sample = rng.permutation(len(rows.labels))[:count]
    rows = LabelledRows(*(part[sample] for part in rows))
    intact, falls = main_score(rows), {}
    for column, _, span in codec.spans():
        units, values, scores = rows.units[:, span].copy(), rows.values[:, span].copy(), []
        for _ in range(SHUFFLES):
            order = rng.permutation(len(sample))
            rows.units[:, span], rows.values[:, span] = units[order], values[order]
            scores.append(intact - main_score(rows))
        rows.units[:, span], rows.values[:, span] = units, values
        falls[column.name] = [round(float(summary(scores)), 4) for summary in (np.mean, np.std)]
    return dict(sorted(falls.items(), key=lambda pair: -pair[1][0]))
