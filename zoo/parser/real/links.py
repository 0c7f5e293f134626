"""Scores links from some phrases to those within their reach."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from zoo.parser.real.chart import ANCHOR, Chart

IMPOSSIBLE = -1e4
MARKS = 6


class Band(NamedTuple):
    """Each source's candidates, from the farthest back to the farthest ahead."""

    sources: np.ndarray  # [sources]
    targets: np.ndarray  # [sources, band], moved inside the source's text
    allowed: np.ndarray  # [sources, band]


class Links(nn.Module):
    """A hidden layer for each pair of phrases. A link from a phrase to itself stands for none."""

    def __init__(self, units: int, labels: int, reach: Sequence[int]) -> None:
        super().__init__()
        self.back, self.steps = reach[0], np.arange(-reach[0], reach[1] + 1)
        self.size = 2 * units  # of the features that it needs for each phrase
        self.distance = nn.Parameter(0.1 * torch.randn(len(self.steps) * MARKS, units))
        self.out = nn.Linear(units, labels)

    def band(self, chart: Chart, is_source: np.ndarray) -> Band:
        (sources,) = is_source.nonzero()
        wanted = sources[:, None] + self.steps
        targets = np.minimum(
            np.maximum(wanted, chart.first[sources, None]), chart.stop[sources, None] - 1
        )
        return Band(sources, targets, wanted == targets)

    def forward(self, features: Tensor, band: Band, marks: np.ndarray) -> Tensor:
        """[sources, band, labels]. `marks` is what the levels below say of each pair."""
        (cells,) = band.allowed.ravel().nonzero()
        rows, columns = np.divmod(cells, len(self.steps))
        indices = [2 * band.sources[rows], 2 * band.targets.ravel()[cells] + 1]
        indices += [columns * MARKS + marks.ravel()[cells], cells]
        source, target, distance, cell = torch.as_tensor(np.array(indices), device=features.device)
        halves = features.reshape(-1, self.size // 2)
        own, other = halves.index_select(0, source), halves.index_select(0, target)
        pairs = torch.addcmul(own + other, own, other, value=0.5)
        pairs = self.out(pairs.add_(self.distance.index_select(0, distance)).relu_()).float()
        scores = pairs.new_full((band.allowed.size, pairs.shape[1]), IMPOSSIBLE)
        return scores.index_copy_(0, cell, pairs).view(*band.allowed.shape, pairs.shape[1])

    def columns(self, band: Band, steps: np.ndarray) -> np.ndarray:
        """Where the gold steps, [sources, any], are in the band. One out of reach becomes none."""
        columns = steps + self.back
        inside = columns.clip(0, len(self.steps) - 1)
        is_possible = (inside == columns) & np.take_along_axis(band.allowed, inside, 1)
        return np.where(is_possible, columns, self.back)


def choice_loss(scores: Tensor, choices: np.ndarray) -> Tensor:
    return cross_entropy(scores, torch.as_tensor(choices, device=scores.device), reduction="sum")


def clause_marks(chart: Chart, band: Band) -> np.ndarray:
    """Whether the target is in the source's clause, stands for a clause, and is an action."""
    keys = np.arange(len(chart.links)) + chart.links[:, ANCHOR]
    own, other = keys[band.sources, None], keys[band.targets]
    is_together = (own == other) | (own == band.targets) | (other == band.sources[:, None])
    is_top = other == band.targets
    return 3 * is_together + is_top + chart.is_action[band.targets]
