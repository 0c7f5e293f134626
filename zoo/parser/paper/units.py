"""The paper's units, in our equations. With x the sending units, and a a hidden unit:

    net(t) = W x(t) + V (x(t) - x(t - 1)) + recurrent input + bias
    a(t)   = k a(t - 1) + (1 - k) (logistic(net(t)) - 1/2)

Each unit learns k, the share of its activation that it keeps.
"""

import torch
from torch import Tensor, nn

from zoo.parser.paper.blocks import BLOCKS, SLOTS
from zoo.runtime.hidden_units import HiddenUnits

# With these factors on its weights a unit is a tanh unit, which torch computes far more slowly.
INPUT_GAIN = OUTPUT_GAIN = 2


class Connections(nn.Module):
    """These are W and V, from units whose activity is always one of a few patterns."""

    def __init__(self, senders: int, units: int, copies: int = 1) -> None:
        super().__init__()
        self.copies, self.units = copies, units
        self.value = nn.Parameter(0.2 * torch.randn(copies, senders, units))
        self.change = nn.Parameter(0.05 * torch.randn(copies, senders, units))

    def forward(self, patterns: Tensor, shown: Tensor) -> Tensor:
        """`shown`, [1 + ticks, blocks, sentences], indexes `patterns`. Returns [ticks, ..., units].

        Each pattern is multiplied once, however often it is shown.
        """
        if self.copies > 1:  # each block has weights of its own
            blocks = torch.arange(self.copies, device=shown.device)
            shown = shown + patterns.shape[0] * blocks[:, None]
        patterns, shape = patterns * INPUT_GAIN, (self.copies, -1, self.units)
        value, change = self.value.view(shape), self.change.view(shape)
        now = (patterns @ (value + change)).flatten(0, 1).index_select(0, shown[1:].flatten())
        before = (patterns @ change).flatten(0, 1).index_select(0, shown[:-1].flatten())
        return now.sub_(before).view(-1, *shown.shape[1:], self.units)


class FromAllBlocks(Connections):
    """One group of units hears all blocks, each through weights of its own."""

    def __init__(self, senders: int, units: int) -> None:
        super().__init__(BLOCKS * senders, units)
        self.copies = BLOCKS
        for weight in self.parameters():
            weight.data /= BLOCKS

    def forward(self, patterns: Tensor, shown: Tensor) -> Tensor:
        return super().forward(patterns, shown).sum(1)


class Units(nn.Module):
    def __init__(self, units: int, copies: int = 1) -> None:
        super().__init__()
        self.keep = nn.Parameter(torch.linspace(-2.0, 1.0, units).repeat(copies, 1, 1))

    def kept(self) -> Tensor:
        return self.keep.sigmoid()

    def hidden(self, *sources: Connections) -> HiddenUnits:
        """Describes the units for lesions. One that keeps all its activation never leaves rest."""
        incoming = [weight.data.mT for source in sources for weight in source.parameters()]
        return HiddenUnits(incoming, [(self.keep.data.mT, 1e4)])

    @staticmethod
    def update(activation: Tensor, net: Tensor, kept: Tensor) -> Tensor:
        # Under mixed precision, the units still keep their activation in full.
        return torch.lerp(net.sigmoid().sub(0.5).type_as(kept), activation, kept)


class RecurrentLayer(nn.Module):
    """The layer has hidden and labelling units for each block, recurrently connected.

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
        self.by_distance = nn.Parameter(torch.stack([channel.float() for channel in channels]))
        self.lateral = nn.Parameter(0.4 * torch.randn(len(channels), units, units) / units**0.5)
        self.bias = nn.Parameter(torch.zeros(BLOCKS, 1, units))
        self.units, self.label = Units(units), nn.Linear(units, labels)
        self.feedback = nn.Parameter(0.1 * torch.randn(labels, units))

    def forward(self, drive: Tensor, hidden: Tensor) -> tuple[Tensor, Tensor]:
        """Runs the ticks of `drive`, which is [ticks, BLOCKS, sentences, units].

        Returns the hidden units and the labelling units' net input, laid out in the same way.
        """
        _, _, count, units = drive.shape
        spread = by_distance(self.by_distance).transpose(0, 1)  # [BLOCKS, channels, BLOCKS]
        spread = INPUT_GAIN * OUTPUT_GAIN * spread.flatten(1)
        kept, lateral, feedback = self.units.kept()[0], self.lateral, INPUT_GAIN * self.feedback
        weights, bias = OUTPUT_GAIN * self.label.weight.T, self.label.bias
        state = hidden.flatten(0, 1)
        states, labels = [], [torch.addmm(bias, state, weights)]
        for outside in (drive + INPUT_GAIN * self.bias).flatten(2).unbind():
            sent = torch.bmm(state.expand(lateral.shape[0], -1, -1), lateral)
            net = torch.addmm(outside, spread, sent.view(-1, count * units)).view(-1, units)
            net = torch.addmm(net, labels[-1].sigmoid(), feedback)
            state = Units.update(state, net, kept)
            states.append(state)
            labels.append(torch.addmm(bias, state, weights))
        shape = BLOCKS, count
        return torch.stack(states).unflatten(1, shape), torch.stack(labels[1:]).unflatten(1, shape)


class BlockReader(nn.Module):
    """A recurrent layer hears the blocks, a mark on each, and the end of the sentence."""

    def __init__(self, features: int, units: int, marks: int, labels: int) -> None:
        super().__init__()
        self.from_blocks = Connections(SLOTS * features, units)
        self.from_marks = Connections(marks + 1, units)
        self.layer = RecurrentLayer(units, labels)
        self.register_buffer("mark_patterns", with_flag(torch.eye(marks)), persistent=False)

    def forward(
        self, contents: Tensor, held: Tensor, marks: Tensor, hidden: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Runs some ticks from the inputs that `Below` gives, and from the hidden units before.

        Returns the hidden units, [ticks, BLOCKS, sentences, units], and the labels' scores,
        [ticks, sentences, BLOCKS, labels].
        """
        drive = self.from_blocks(contents, held) + self.from_marks(self.mark_patterns, marks)
        hidden, scores = self.layer(drive, hidden)
        return hidden, scores.transpose(1, 2)

    def hidden_units(self) -> HiddenUnits:
        return self.layer.units.hidden(self.from_blocks, self.from_marks)


class UnsharedReader(nn.Module):
    """As in the paper, one group of hidden units hears all blocks and all labelling units.

    It takes and returns what a `BlockReader` does, but its hidden units belong to no block, so
    their axis of blocks has a length of 1.
    """

    def __init__(self, features: int, units: int, marks: int, labels: int) -> None:
        super().__init__()
        self.from_blocks = FromAllBlocks(SLOTS * features, units)
        self.from_marks = FromAllBlocks(marks + 1, units)
        self.units, self.label = Units(units), nn.Linear(units, BLOCKS * labels)
        self.feedback = nn.Parameter(0.1 * torch.randn(BLOCKS * labels, units) / BLOCKS)
        self.register_buffer("mark_patterns", with_flag(torch.eye(marks)), persistent=False)

    def forward(
        self, contents: Tensor, held: Tensor, marks: Tensor, hidden: Tensor
    ) -> tuple[Tensor, Tensor]:
        drive = self.from_blocks(contents, held) + self.from_marks(self.mark_patterns, marks)
        kept, feedback = self.units.kept()[0], INPUT_GAIN * self.feedback
        weights, bias = OUTPUT_GAIN * self.label.weight.T, self.label.bias
        states, labels = [hidden[0]], [torch.addmm(bias, hidden[0], weights)]
        for outside in drive.unbind():
            net = torch.addmm(outside, labels[-1].sigmoid(), feedback)
            states.append(Units.update(states[-1], net, kept))
            labels.append(torch.addmm(bias, states[-1], weights))
        return torch.stack(states[1:])[:, None], torch.stack(labels[1:]).unflatten(2, (BLOCKS, -1))

    def hidden_units(self) -> HiddenUnits:
        return self.units.hidden(self.from_blocks, self.from_marks)


def reader(features: int, units: int, shared: bool, marks: int, labels: int) -> nn.Module:
    return (BlockReader if shared else UnsharedReader)(features, units, marks, labels)


class UpperNetwork(nn.Module):
    """The hidden units of a network above the Phrase level are those of its readers."""

    def hidden_units(self) -> list[HiddenUnits]:
        readers = BlockReader, UnsharedReader
        return [module.hidden_units() for module in self.modules() if isinstance(module, readers)]


def with_flag(patterns: Tensor) -> Tensor:
    """Returns each pattern twice, with one more unit that is first off and then on."""
    flags = torch.arange(2 * len(patterns))[:, None] % 2
    return torch.cat([patterns.repeat_interleave(2, 0), flags], 1)


def by_distance(weights: Tensor) -> Tensor:
    """Turns a weight for each distance, on the last axis, into one for each pair of blocks."""
    blocks = torch.arange(BLOCKS, device=weights.device)
    return weights[..., blocks - blocks[:, None] + BLOCKS - 1]
