"""The paper's units, in our equations. With x the sending units, and a a hidden unit:

    net(t) = W x(t) + V (x(t) - x(t - 1)) + recurrent input + bias
    a(t)   = k a(t - 1) + (1 - k) (logistic(net(t)) - 1/2)

Each unit learns k, the share of its activation that it keeps.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from zoo.parser.paper.blocks import BLOCKS
from zoo.runtime.hidden_units import HiddenUnits

# With these factors on its weights a unit is a tanh unit, which torch computes far more slowly.
INPUT_GAIN = OUTPUT_GAIN = 2


class Connections(nn.Module):
    """W and V, from units whose activity is always one of a few patterns."""

    def __init__(self, senders: int, units: int, copies: int = 1) -> None:
        super().__init__()
        self.value = nn.Parameter(0.2 * torch.randn(copies, senders, units))
        self.change = nn.Parameter(0.05 * torch.randn(copies, senders, units))

    def forward(self, patterns: Tensor, shown: np.ndarray) -> Tensor:
        """`shown`, [1 + ticks, blocks, sentences], indexes `patterns`. Gives [ticks, ..., units].

        Each pattern is multiplied once, however often it is shown.
        """
        if len(self.value) > 1:  # each block has weights of its own
            shown = shown + len(patterns) * np.arange(len(self.value))[:, None]
        now, before = (
            torch.as_tensor(own.ravel(), device=patterns.device) for own in (shown[1:], shown[:-1])
        )
        patterns = patterns * INPUT_GAIN
        rising = (patterns @ (self.value + self.change)).flatten(0, 1).index_select(0, now)
        falling = (patterns @ -self.change).flatten(0, 1).index_select(0, before)
        return rising.add_(falling).view(len(shown) - 1, *shown.shape[1:], -1)


class Units(nn.Module):
    def __init__(self, units: int, copies: int = 1) -> None:
        super().__init__()
        self.keep = nn.Parameter(torch.linspace(-2.0, 1.0, units).repeat(copies, 1, 1))

    def kept(self) -> Tensor:
        return self.keep.sigmoid()

    def hidden(self, *sources: Connections) -> HiddenUnits:
        """A unit that keeps all of its activation never leaves rest."""
        incoming = [own.data.mT for source in sources for own in source.parameters()]
        return HiddenUnits(incoming, [(self.keep.data.mT, 1e4)])

    @staticmethod
    def update(activation: Tensor, net: Tensor, kept: Tensor) -> Tensor:
        # Under mixed precision, the units still keep their activation in full.
        return torch.lerp(net.sigmoid().sub(0.5).to(kept), activation.to(kept), kept)


class Layer(nn.Module):
    """Hidden and labelling units for each block, recurrently connected.

    A block's hidden units hear its own labelling units, and the hidden units of all blocks through
    a few channels, each of which weighs the other blocks by their distance.
    """

    def __init__(self, units: int, labels: int) -> None:
        super().__init__()
        distance = torch.arange(1 - BLOCKS, BLOCKS)
        channels = [
            distance == 0,
            distance == -1,
            distance == 1,
            (distance < -1) / 3,
            (distance > 1) / 3,
        ]
        self.by_distance = nn.Parameter(torch.stack([own.float() for own in channels]))
        self.lateral = nn.Parameter(0.4 * torch.randn(len(channels), units, units) / units**0.5)
        self.bias = nn.Parameter(torch.zeros(BLOCKS, 1, units))
        self.units, self.label = Units(units), nn.Linear(units, labels)
        self.feedback = nn.Parameter(0.1 * torch.randn(labels, units))

    def forward(self, drive: Tensor, hidden: Tensor | None) -> tuple[Tensor, Tensor]:
        """`drive` is [ticks, BLOCKS, sentences, units]. Gives the hidden units and the labels' net
        input at each tick."""
        _, _, count, units = drive.shape
        blocks = torch.arange(BLOCKS, device=drive.device)
        spread = self.by_distance[:, blocks - blocks[:, None] + BLOCKS - 1]
        spread = spread.transpose(0, 1).flatten(1)  # [BLOCKS, channels * BLOCKS]
        kept, weights, bias = (
            self.units.kept()[0],
            OUTPUT_GAIN * self.label.weight.T,
            self.label.bias,
        )
        feedback, spread = INPUT_GAIN * self.feedback, INPUT_GAIN * OUTPUT_GAIN * spread
        state = drive.new_zeros(BLOCKS * count, units) if hidden is None else hidden.flatten(0, 1)
        states, labels = [], [torch.addmm(bias, state, weights)]
        for own in (drive + INPUT_GAIN * self.bias).flatten(2):
            sent = torch.bmm(state.expand(len(self.lateral), -1, -1), self.lateral)
            net = torch.addmm(own, spread, sent.view(-1, count * units)).view(-1, units)
            net = torch.addmm(net, labels[-1].sigmoid(), feedback)
            state = self.units.update(state, net, kept)
            states.append(state)
            labels.append(torch.addmm(bias, state, weights))
        shape = (-1, BLOCKS, count)
        return torch.stack(states).view(*shape, units), torch.stack(labels[1:]).view(
            *shape, len(bias)
        )


def weighted_loss(scores: Tensor, targets: np.ndarray, weights: np.ndarray) -> Tensor:
    """Cross-entropy over the last axis. Targets and weights are broadcast over the others."""
    shape = scores.shape[:-1]
    flat = torch.as_tensor(np.broadcast_to(targets, shape).flatten(), device=scores.device)
    # With the classes first, the softmax runs along whole rows at a time.
    losses = cross_entropy(scores.flatten(0, -2).T[None], flat[None], reduction="none")
    return (losses.view(shape) * torch.as_tensor(weights).to(losses)).sum()
