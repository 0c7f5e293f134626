"""The Phrase level: gating units that learn to put each word into a slot."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from zoo.parser.paper.blocks import ALL_BLOCKS, BLOCKS, GATES, SLOTS, Blocks, Timeline, gated
from zoo.parser.paper.gold import Gold
from zoo.parser.paper.units import OUTPUT_GAIN, Connections, Units, weighted_loss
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
        gates = torch.cat([torch.eye(2 * GATES), torch.zeros(1, 2 * GATES)])
        patterns = [torch.cat([own, torch.tensor([used, 1.0])]) for own in gates for used in (0, 1)]
        self.register_buffer("gate_patterns", torch.stack(patterns), persistent=False)

    def hidden_units(self) -> list[HiddenUnits]:
        sources = self.from_word, self.from_own, self.from_previous, self.from_gates
        return [self.units.hidden(*sources)]

    def _net(
        self, patterns: Tensor, timeline: Timeline, blocks: Blocks, gates: np.ndarray
    ) -> Tensor:
        """[ticks, ALL_BLOCKS, sentences, units], from the blocks and gates before each tick."""
        word = 2 * timeline.classes_of(timeline.word) + timeline.onset
        onset = torch.arange(2 * len(patterns), device=patterns.device)[:, None] % 2
        words = torch.cat([patterns.repeat_interleave(2, 0), onset], 1)
        contents = patterns[blocks.contents].flatten(1)
        held = blocks.held.transpose(0, 2, 1)
        # A unit of its own stands for the start, before the first block.
        with_start = torch.block_diag(contents, contents.new_ones(1, 1))
        previous = np.concatenate([np.full_like(held[:, :1], len(contents)), held[:, :-1]], 1)
        following = np.concatenate([held[:, 1:], np.zeros_like(held[:, :1])], 1)
        near = gates[:, None] - GATES * (np.arange(ALL_BLOCKS)[:, None] - 1)
        is_near = (near >= 0) & (near < 2 * GATES) & (gates < ALL_BLOCKS * GATES)[:, None]
        net = self.from_own(contents, held) + self.from_previous(with_start, previous)
        net = net + self.from_gates(
            self.gate_patterns, 2 * np.where(is_near, near, 2 * GATES) + (following > 0)
        )
        return net + self.from_word(words, word[:, None])

    def _gate_scores(self, hidden: Tensor) -> Tensor:
        """[..., sentences, gates], and a last one of 0 for keeping all closed."""
        scores = (
            (hidden @ (OUTPUT_GAIN * self.to_gates.squeeze(0)) + self.gate_bias)
            .transpose(-3, -2)
            .flatten(-2)
        )
        return nn.functional.pad(scores, (0, 1))

    def head_scores(self, patterns: Tensor, contents: np.ndarray) -> Tensor:
        """For [..., SLOTS] classes: which slot holds the content word."""
        is_empty = torch.as_tensor(contents == 0, device=patterns.device)
        return self.to_heads(patterns[contents].flatten(-2)) - 1e4 * is_empty

    def loss(self, gold: Gold, patterns: Tensor, rng: np.random.Generator) -> Tensor:
        """The slots follow the target gates, so that all ticks can be computed together."""
        ticks = len(gold.gates) - gold.timeline.ended.all(1).sum() + 1
        before = np.maximum(np.arange(ticks) - 1, 0)
        timeline = replace(
            gold.timeline, word=gold.timeline.word[:ticks], onset=gold.timeline.onset[:ticks]
        )
        blocks = replace(gold.blocks, held=gold.blocks.held[before])
        nets, kept = self._net(patterns, timeline, blocks, gold.gates[before]), self.units.kept()
        hidden = [torch.zeros_like(nets[0])]
        for net in nets:
            hidden.append(self.units.update(hidden[-1], net, kept))
        scores = self._gate_scores(torch.stack(hidden[1:]))
        contents = gold.blocks.contents[gold.blocks.held[-1, :, :BLOCKS]]
        heads = weighted_loss(self.head_scores(patterns, contents), gold.labels.heads, np.ones(1))
        return weighted_loss(scores, gold.gate_targets[1:ticks], np.ones(1)) / 3 + heads

    def run(
        self,
        patterns: Tensor,
        timeline: Timeline,
        slots: np.ndarray,
        gates: np.ndarray,
        hidden: Tensor | None,
    ) -> tuple[np.ndarray, np.ndarray, Tensor, Tensor]:
        """Given the slots and the open gate at the two ticks before, adds those at each tick.

        Also returns the hidden and the gating units.
        """
        all_slots, all_gates, states, activity = list(slots), list(gates), [], []
        kept = self.units.kept()
        for tick in range(1, len(timeline.word)):
            now = slice(tick - 1, tick + 1)
            moment = replace(timeline, word=timeline.word[now], onset=timeline.onset[now])
            blocks = Blocks.of(np.stack(all_slots[-2:]), timeline)
            (net,) = self._net(patterns, moment, blocks, np.stack(all_gates[-2:]))
            hidden = self.units.update(
                torch.zeros_like(net) if hidden is None else hidden, net, kept
            )
            states.append(hidden)
            activity.append(self._gate_scores(hidden).softmax(1))
            all_gates.append(activity[-1].numpy(force=True).argmax(1))
            word = timeline.word[tick] * (timeline.classes_of(moment.word)[1] > 0)
            all_slots.append(gated(all_slots[-1], all_gates[-1], word))
        return np.stack(all_slots), np.stack(all_gates), torch.stack(states), torch.stack(activity)
