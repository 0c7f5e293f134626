"""95% intervals of a table's scores, by the Bayesian bootstrap.

A score is a function of some sums over the rows. Each draw gives every group of rows a random
weight, and computes the score from the weighted sums. Without groups, each row is its own.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy.special import log_softmax

DRAWS, MOST_GROUPS = 1000, 1000  # more groups are pooled at random, which keeps their variance

Formulas = Callable[[np.ndarray], Mapping[str, np.ndarray]]  # from [draws, sums] to the scores


def intervals(
    terms: np.ndarray,
    formulas: Formulas,
    groups: Sequence[Any] | None,
    imagined: np.ndarray,
) -> dict[str, float]:
    """Returns NAME_low and NAME_high for each score. `terms` is [rows, sums].

    The `imagined` rows, [2, sums], stand for what a small sample may have missed, such as a first
    mistake. Each counts as a whole group, so that a perfect score still has an interval.
    """
    rng = np.random.default_rng(0)
    numbers = np.arange(len(terms))
    if groups is not None:
        numbers = np.unique(list(map(str, groups)), return_inverse=True)[1]
    count = numbers.max() + 1
    pools = (rng.permutation(count) % MOST_GROUPS)[numbers]
    sums = np.column_stack([np.bincount(pools, column) for column in terms.T])
    scores = formulas(sums.sum(0, keepdims=True))
    sums = np.vstack([sums, imagined * len(terms) / count])
    drawn = formulas(rng.standard_exponential((DRAWS, len(sums))) @ sums)
    bounds = {}
    for name, values in drawn.items():
        low, high = np.quantile(values, [0.025, 0.975])
        bounds[f"{name}_low"] = float(min(low, scores[name][0]))
        bounds[f"{name}_high"] = float(max(high, scores[name][0]))
    return bounds


def class_intervals(
    logits: np.ndarray, choices: np.ndarray, labels: np.ndarray, groups: Sequence[Any] | None = None
) -> dict[str, float]:
    """Returns the intervals of the MCC, the accuracy, the balanced accuracy and the log loss."""
    seen, indices = np.unique([labels, choices], return_inverse=True)
    classes = max(2, len(seen))
    truths, guesses = np.eye(classes, dtype=np.float32)[indices.reshape(2, -1)]
    is_tested = truths.any(0)

    def formulas(sums: np.ndarray) -> dict[str, np.ndarray]:
        means = sums / sums[:, :classes].sum(1, keepdims=True)
        true, guessed, right = np.split(means[:, :-1], 3, 1)
        spreads = (1 - (true**2).sum(1)) * (1 - (guessed**2).sum(1))
        return {
            "mcc": (right.sum(1) - (true * guessed).sum(1)) / np.sqrt(spreads.clip(1e-12)),
            "accuracy": right.sum(1),
            "balanced_accuracy": (right[:, is_tested] / true[:, is_tested]).mean(1),
            "log_loss": means[:, -1],
        }

    losses = -np.take_along_axis(log_softmax(logits, 1), labels[:, None], 1)
    terms = np.hstack([truths, guesses, truths * guesses, losses], dtype=np.float32)
    # One imagined row is right and one is wrong. Both are shared evenly among the classes.
    counts = np.array([[1, 1, 1], [1, 1, 0]]).repeat(classes, 1) / classes
    return intervals(terms, formulas, groups, np.column_stack([counts, [0, np.log(2 * classes)]]))


def amount_intervals(
    values: np.ndarray, truths: np.ndarray, groups: Sequence[Any] | None = None
) -> dict[str, float]:
    """Returns the intervals of R², the root mean squared error and the mean absolute error."""
    errors, deviations = abs(values - truths), truths - truths.mean(dtype=float)
    spread = deviations.std()

    def formulas(sums: np.ndarray) -> dict[str, np.ndarray]:
        _, mean, mean_square, absolute, squared = (sums / sums[:, :1]).T
        r2 = {"r2": 1 - squared / (mean_square - mean**2)} if np.ptp(truths) else {}
        return r2 | {"rmse": np.sqrt(squared), "mae": absolute}

    terms = np.column_stack([np.ones(len(errors)), deviations, deviations**2, errors, errors**2])
    # One imagined row is right, and the other is as wrong as a constant guess.
    imagined = np.array([[1, -spread, spread**2, 0, 0], [1, spread, spread**2, spread, spread**2]])
    return intervals(terms, formulas, groups, imagined)
