"""A group of hidden units, as the weights through which it can be damaged."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

MAX_UNITS = 4096  # in any one layer


class HiddenUnits(NamedTuple):
    """Every tensor is a view of a model's weights, laid out [copies, units, ...]."""

    incoming: Sequence[Tensor]
    switches: Sequence[tuple[Tensor, float]]  # with these values, a unit sends nothing

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.incoming[0].shape[:2])

    def only(self, units: slice) -> "HiddenUnits":
        return HiddenUnits(
            [weights[:, units] for weights in self.incoming],
            [(weights[:, units], value) for weights, value in self.switches],
        )

    def silence(self, chosen: Tensor) -> None:
        """Makes the units that `chosen` [copies, units] marks send nothing."""
        for weights, value in self.switches:
            weights[chosen] = value

    def disturb(self, chosen: Tensor, noise: float, generator: torch.Generator) -> None:
        """Adds noise to the chosen units' weights, in units of each matrix's root mean square."""
        for weights in self.incoming:
            size = weights.square().flatten(1).mean(1).sqrt().view(-1, *[1] * (weights.ndim - 1))
            draws = torch.randn(weights.shape, generator=generator).to(weights)
            weights[chosen] += (noise * size * draws)[chosen]


def lstm_units(input_weight: Tensor, recurrent: Tensor, *biases: Tensor) -> HiddenUnits:
    """Views weights [copies, 4 * units, ...]. Zeroing the third set silences a unit."""
    switches = [(weights.chunk(4, 1)[2], 0.0) for weights in (input_weight, recurrent, *biases)]
    return HiddenUnits([*input_weight.chunk(4, 1), *recurrent.chunk(4, 1)], switches)
