"""The units that score a link between two phrases."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from zoo.parser.real.bands import MARKS


class Links(nn.Module):
    """A hidden layer sees each pair of phrases, their distance, and what the levels below say."""

    def __init__(self, units: int, labels: int, reach: Sequence[int]) -> None:
        super().__init__()
        self.size = 2 * units  # of each phrase's features: half as a source, and half as a target
        self.distance = nn.Parameter(0.1 * torch.randn((sum(reach) + 1) * MARKS, units))
        self.out = nn.Linear(units, labels)

    def forward(self, features: Tensor, pairs: Tensor) -> Tensor:
        """Scores the `pairs` of a Band, from features [phrases, size]. Returns [pairs, labels]."""
        sources, targets, distances = pairs.unbind()
        halves = features.reshape(-1, self.size // 2)
        source, target = halves.index_select(0, sources), halves.index_select(0, targets)
        hidden = torch.addcmul(source + target, source, target, value=0.5)
        return self.out(hidden.add_(self.distance.index_select(0, distances)).relu_())
