"""The paper's Phrase network, whose gating units learn to put each word into a slot."""

import torch
from torch import Tensor, nn

from zoo.parser.paper.blocks import ALL_BLOCKS, GATES, SLOTS
from zoo.parser.paper.units import OUTPUT_GAIN, Connections, Units, with_flag
from zoo.runtime.hidden_units import HiddenUnits


class PhraseNetwork(nn.Module):
    """A block's hidden units hear the word, their own slots and gates, those of the block before,
    and whether the next block is in use. All gates compete, and the winner opens."""

    def __init__(self, features: int, units: int, shared: bool) -> None:
        super().__init__()
        copies = 1 if shared else ALL_BLOCKS
        self.from_word = Connections(features + 1, units, copies)
        self.from_own = Connections(SLOTS * features, units, copies)
        self.from_previous = Connections(SLOTS * features + 1, units, copies)
        self.from_gates = Connections(2 * GATES + 2, units, copies)
        self.units = Units(units, copies)
        self.to_gates = nn.Parameter(0.1 * torch.randn(copies, units, GATES))
        self.gate_bias = nn.Parameter(torch.full((copies, 1, GATES), -3.0))
        self.to_heads = nn.Sequential(
            nn.Linear(SLOTS * features, 16), nn.Tanh(), nn.Linear(16, SLOTS)
        )
        # The gates of a block and of the one before, as one row; then the next block; then a bias.
        gates = with_flag(torch.cat([torch.eye(2 * GATES), torch.zeros(1, 2 * GATES)]))
        patterns = nn.functional.pad(gates, (0, 1), value=1)
        self.register_buffer("gate_patterns", patterns, persistent=False)

    def forward(
        self,
        words: Tensor,
        word: Tensor,
        contents: Tensor,
        held: Tensor,
        previous: Tensor,
        nearby: Tensor,
        hidden: Tensor,
    ) -> tuple[Tensor, Tensor]:
        """Runs some ticks from `phrase_inputs`, and from the hidden units before them.

        Returns the hidden units, [ticks, ALL_BLOCKS, sentences, units], and the gates' scores,
        [ticks, sentences, gates + 1]. The last score is for keeping all gates closed.
        """
        nets = self.from_own(contents[:-1, :-1], held) + self.from_previous(contents, previous)
        nets = nets + self.from_gates(self.gate_patterns, nearby) + self.from_word(words, word)
        kept, states = self.units.kept(), []
        for net in nets.unbind():
            hidden = self.units.update(hidden, net, kept)
            states.append(hidden)
        hidden = torch.stack(states)
        scores = hidden @ (OUTPUT_GAIN * self.to_gates.squeeze(0)) + self.gate_bias
        return hidden, nn.functional.pad(scores.transpose(1, 2).flatten(2), (0, 1))

    def heads(self, slots: Tensor) -> tuple[Tensor]:
        """Scores each slot as its block's head, from the features [..., SLOTS, features]."""
        is_empty = slots.amax(-1) == 0
        return (self.to_heads(slots.flatten(-2)) - 1e4 * is_empty,)

    def hidden_units(self) -> list[HiddenUnits]:
        sources = self.from_word, self.from_own, self.from_previous, self.from_gates
        return [self.units.hidden(*sources)]
