"""Lists the links that each level must score, given what the levels below have put in the chart.

A link from a phrase to itself stands for none.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from zoo.parser.real.chart import ANCHOR, Chart

IMPOSSIBLE = -1e4  # the score of a link that is not allowed
MARKS = 6  # how many things the levels below can say of a pair
NEIGHBOURS = 4  # how far back a phrase looks for an anchor that is no verb


class Band(NamedTuple):
    """A band has a row for each source phrase, and a column for each step within its reach."""

    sources: np.ndarray  # [sources]
    back: int  # the column of the source itself
    allowed: np.ndarray  # [sources, band]
    pairs: np.ndarray  # [3, allowed links]: rows of the two phrases' features, and of the distance

    def spread(self, scores: np.ndarray) -> np.ndarray:
        """Lays the pairs' scores out as [sources, band, labels]."""
        table = np.full((*self.allowed.shape, scores.shape[1]), IMPOSSIBLE, scores.dtype)
        table[self.allowed] = scores
        return table

    def columns(self, steps: np.ndarray) -> np.ndarray:
        """Returns the columns of gold steps, [sources, any]. A step out of reach becomes none."""
        columns = steps + self.back
        inside = columns.clip(0, self.allowed.shape[1] - 1)
        is_possible = (inside == columns) & np.take_along_axis(self.allowed, inside, 1)
        return np.where(is_possible, columns, self.back)


def anchor_band(chart: Chart, reach: Sequence[int]) -> Band:
    """Pairs each phrase that is no action with the actions, and with the phrases just before."""
    sources, targets, allowed = _within_reach(chart, ~chart.is_action, reach)
    is_candidate = chart.is_action.take(targets, mode="clip")
    is_candidate[:, max(0, reach[0] - NEIGHBOURS) : reach[0] + 1] = True
    allowed &= is_candidate
    (rows, columns), target = allowed.nonzero(), targets[allowed]
    pairs = _pairs(sources[rows], target, columns, chart.is_action[target])
    return Band(sources, reach[0], allowed, pairs)


def clause_band(chart: Chart, is_source: np.ndarray, reach: Sequence[int]) -> Band:
    """Pairs each source with all phrases in reach, for the levels above Clause Structure.

    The mark tells whether the target is in the source's clause, stands for a clause, and is an
    action.
    """
    sources, targets, allowed = _within_reach(chart, is_source, reach)
    rows, columns = allowed.nonzero()
    source, target, anchors = sources[rows], targets[allowed], chart.links[:, ANCHOR]
    source_anchor, target_anchor = source + anchors[source], target + anchors[target]
    is_together = (source_anchor == target_anchor) | (source_anchor == target)
    is_together |= target_anchor == source
    marks = 3 * is_together + (target_anchor == target) + chart.is_action[target]
    return Band(sources, reach[0], allowed, _pairs(source, target, columns, marks))


def role_bands(chart: Chart, reach: Sequence[int]) -> tuple[Band, Band]:
    """Returns the band of the actions' roles, and that of the other phrases' attachments."""
    return (
        clause_band(chart, chart.is_action, reach),
        clause_band(chart, ~chart.is_action, attachment_reach(reach)),
    )


def later_phrases(chart: Chart, count: int) -> np.ndarray:
    """Returns the next phrases after each, [phrases, count]. They count from 1, and 0 is none."""
    if not count:  # most subnets have no foresight, and a stream is in a hurry
        return chart.links[:, :0]
    numbers = np.arange(len(chart.links))[:, None] + np.arange(2, 2 + count)
    return numbers * (numbers <= chart.stop[:, None])


def attachment_reach(reach: Sequence[int]) -> list[int]:
    return [phrases * 2 // 3 for phrases in reach]


def _within_reach(
    chart: Chart, is_source: np.ndarray, reach: Sequence[int]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns the sources, each one's targets, and which of those lie in the source's text."""
    (sources,) = is_source.nonzero()
    column = sources[:, None]
    targets = column + np.arange(-reach[0], reach[1] + 1)
    return sources, targets, (targets >= chart.first[column]) & (targets < chart.stop[column])


def _pairs(
    source: np.ndarray, target: np.ndarray, columns: np.ndarray, marks: np.ndarray
) -> np.ndarray:
    return np.array([2 * source, 2 * target + 1, columns * MARKS + marks])
