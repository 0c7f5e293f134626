"""Encodings of numbers that depend on their quantiles, so that skew does them no harm.

With `ranks`, a number becomes the normal score of its rank. With `pieces`, it also gets a unit for
each stretch between two quantiles, which rises from 0 to 1 along that stretch. A net can then bend
or jump anywhere, as a tree can (Gorishniy, Rubachev and Babenko, 2022).
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from statistics import NormalDist
from typing import Any

import numpy as np

from zoo.nas.columns import Entry, NumberColumn, read_numbers
from zoo.tasks import Rows, count_rows

PIECES = {"ranks": 0, "pieces": 16, "fine-pieces": 64}  # the most for one column
MOST_PIECES, MOST_CELLS = 512, 25_000_000  # in all columns of one row, and of all rows
ROWS_IN_A_PIECE = 12
_NORMAL_SCORES = np.linspace(-3, 3, 25)
_SHARES = np.array([NormalDist().cdf(score) for score in _NORMAL_SCORES])
_IQR = 1.35  # standard deviations between the quartiles of a normal distribution


def ramps(numbers: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Returns how far each number has come along each stretch, [numbers, edges - 1]."""
    return ((numbers[:, None] - edges[:-1]) / np.diff(edges)).clip(0, 1)


def with_encoding(vocabulary: dict[str, Any], rows: Rows, encoding: str) -> dict[str, Any]:
    """Returns the vocabulary with its columns of numbers in this encoding."""
    count = sum(entry["kind"] == "number" for entry in vocabulary["columns"])
    if encoding not in PIECES or not count:
        return vocabulary
    room = min(MOST_PIECES, MOST_CELLS // count_rows(rows)) // count
    pieces = min(PIECES[encoding], room, max(PIECES["pieces"], count_rows(rows) // ROWS_IN_A_PIECE))
    columns = []
    for entry in vocabulary["columns"]:
        if entry["kind"] == "number":
            numbers = read_numbers(rows[entry["name"]], vocabulary.get("decimal_mark"))
            entry = entry | _describe(numbers[np.isfinite(numbers)], pieces, entry["scale"])
        columns.append(entry)
    return vocabulary | {"columns": columns}


def _describe(numbers: np.ndarray, pieces: int, scale: float) -> Entry:
    if len(np.unique(numbers)) <= 2:
        return {}
    entry: Entry = {}
    # Beside the pieces, the number itself is the better unit, unless a long tail squeezes it.
    if pieces < 2 or np.ptp(np.quantile(numbers, [0.25, 0.75])) < 0.4 * _IQR * scale:
        knots, places = np.unique(_quantiles(numbers, _SHARES), return_inverse=True)
        if len(knots) > 1:
            ranks = np.bincount(places, _NORMAL_SCORES) / np.bincount(places)
            scores = np.interp(numbers, knots, ranks)
            ranks = (ranks - scores.mean()) / scores.std()
            entry = {"knots": knots.tolist(), "ranks": ranks.round(5).tolist()}
    if pieces >= 2:
        edges = np.unique(_quantiles(numbers, np.linspace(0, 1, pieces + 1).clip(0.005, 0.995)))
        means = ramps(numbers, edges).mean(0).round(3).tolist()
        # All pieces together vary about as much, however many there are.
        entry |= {"edges": edges.tolist(), "means": means, "height": 3 / pieces**0.5}
    return entry


def _quantiles(numbers: np.ndarray, shares: np.ndarray) -> np.ndarray:
    return np.quantile(numbers, shares, method="nearest")


class QuantileColumn(NumberColumn):
    """The first unit has the rank, if there are `knots`. The pieces come after the other units."""

    def __init__(self, entry: Mapping[str, Any], decimal_mark: str | None) -> None:
        super().__init__(entry, decimal_mark)
        self.knots, self.ranks, self.edges, self.means = (
            np.array(entry.get(key, ()), float) for key in ("knots", "ranks", "edges", "means")
        )
        self.height = float(entry.get("height", 1))
        if len(self.knots) != len(self.ranks) or len(self.edges[1:]) != len(self.means):
            raise ValueError("a column needs a rank for each knot, and a mean for each piece")
        self.width = self.slots = self.slots + len(self.means)

    def grown(self, cells: Sequence[Any]) -> Entry:
        """Adds pieces where many numbers lie beyond the old ones. They are 0 for old numbers."""
        entry, numbers = super().grown(cells), read_numbers(cells, self.decimal_mark)
        numbers = numbers[np.isfinite(numbers)]
        if not len(self.edges):
            return entry
        least = max(ROWS_IN_A_PIECE, 0.05 * len(numbers))

        def edges(beyond: np.ndarray, shares: list[float]) -> np.ndarray:
            return np.unique(_quantiles(beyond, np.array(shares)) if len(beyond) >= least else [])

        below = edges(numbers[numbers < self.edges[0]], [0, 0.25, 0.5, 0.75])
        above = edges(numbers[numbers > self.edges[-1]], [0.25, 0.5, 0.75, 1])
        return entry | {
            "edges": np.concatenate([below, self.edges, above]).tolist(),
            "means": [1.0] * len(below) + entry["means"] + [0.0] * len(above),
        }

    def unit_names(self) -> list[str]:
        pieces = [f"{self.name} from {a} to {b}" for a, b in pairwise(self.edges.tolist())]
        return super().unit_names() + pieces

    def activity(self, numbers: np.ndarray) -> np.ndarray:
        plain = super().activity(numbers)
        if len(self.knots):
            plain[:, 0] = np.interp(numbers, self.knots, self.ranks)
        values = np.hstack([plain, self.height * (ramps(numbers, self.edges) - self.means)])
        return np.nan_to_num(values, copy=False)
