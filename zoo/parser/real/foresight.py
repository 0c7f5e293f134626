"""The units through which later phrases revise what a subnet makes of an earlier one."""

import torch
from torch import Tensor, nn

HEADS, KEY = 4, 8  # of attention, and the size of each one's keys


class Foresight(nn.Module):
    """Each phrase attends to the next few, as far as they have been heard.

    So "barked" can take "the puppy" from "washed", however many words the puppy has. With
    `phrases` of 0, it has no weights and changes nothing.
    """

    def __init__(self, phrases: int, units: int, outputs: int) -> None:
        super().__init__()
        self.phrases, self.size = phrases, outputs  # `size` counts the features that it takes
        if not phrases:
            return
        units = HEADS * max(1, units // HEADS)
        self._sizes = [HEADS * KEY, HEADS * KEY + units, units, outputs]
        self.size = sum(self._sizes)
        self.absent = nn.Parameter(torch.zeros(1, self._sizes[1]))
        self.distance = nn.Parameter(0.1 * torch.randn(phrases, self._sizes[1]))
        self.out = nn.Linear(units, outputs, bias=False)

    def forward(self, features: Tensor, later: Tensor) -> Tensor:
        """Returns [phrases, outputs]. `later` is as `bands.later_phrases` gives it."""
        if not self.phrases:
            return features
        queries, offers, selves, others = features.split_with_sizes(self._sizes, 1)
        offered = torch.cat([self.absent, offers]).index_select(0, later.flatten())
        offered = offered.unflatten(0, later.shape).add_(self.distance).unflatten(2, (HEADS, -1))
        keys, values = offered.tensor_split([KEY], 3)  # [phrases, later, heads, any]
        weights = (keys * queries.unflatten(1, (1, HEADS, KEY))).sum(3, True).softmax(1)
        hidden = (weights * values).sum(1).flatten(1).add_(selves).relu_()
        return torch.addmm(others, hidden, self.out.weight.T)
