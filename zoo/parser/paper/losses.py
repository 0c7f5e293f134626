"""What each of the paper's levels learns from gold parses.

A level's function runs its network on simulated input, and returns its groups of competing units.
Above the Phrase level, the targets stand from the first word, so the networks learn to predict.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor
from torch.nn.functional import cross_entropy

from zoo.parser.paper.blocks import ALL_BLOCKS, BLOCKS, TICKS
from zoo.parser.paper.codec import Batch
from zoo.parser.paper.gold import IGNORED, NO_ROLE, Gold
from zoo.parser.paper.inputs import Below, at_rest, phrase_inputs
from zoo.parser.tensors import as_tensors

EARLY_WEIGHT = 0.5  # of all the ticks before the last, which weighs 1


class Choices(NamedTuple):
    """The units on the last axis of `scores` compete. The rest is broadcast over the other axes."""

    scores: Tensor
    targets: np.ndarray
    weights: np.ndarray

    def loss(self) -> Tensor:
        shape = self.scores.shape[:-1]
        (targets,) = as_tensors(self.scores, np.broadcast_to(self.targets, shape).flatten())
        # With the classes first, the softmax runs along whole rows at a time.
        losses = cross_entropy(self.scores.flatten(0, -2).T[None], targets[None], reduction="none")
        return (losses.view(shape) * as_tensors(losses, self.weights.astype(np.float32))[0]).sum()

    def drift(self, before: Tensor) -> Tensor:
        """Returns how far the units' probabilities are from those of the scores `before`."""
        now, then = self.scores.float().log_softmax(-1), before.float().log_softmax(-1)
        divergence = (then.exp() * (then - now)).sum(-1)
        return (divergence * as_tensors(now, self.weights.astype(np.float32))[0]).sum()


def phrase_choices(network: Any, batch: Batch, units: int) -> Iterator[Choices]:
    """The slots follow the target gates, so that all ticks can be computed together."""
    gold, patterns = batch
    ticks = len(gold.gates) - gold.timeline.ended.all(1).sum() + 1
    before, timeline = np.maximum(np.arange(ticks) - 1, 0), gold.timeline
    timeline = replace(timeline, word=timeline.word[:ticks], onset=timeline.onset[:ticks])
    blocks = replace(gold.blocks, held=gold.blocks.held[before])
    inputs = phrase_inputs(patterns, timeline, blocks, gold.gates[before])
    _, gates = _call(network, *inputs, at_rest(ALL_BLOCKS, len(gold.fits), units))
    yield Choices(gates, gold.gate_targets[1:ticks], np.full(1, 1 / TICKS))
    slots = patterns[gold.blocks.contents[gold.blocks.held[-1, :, :BLOCKS]]]
    (heads,) = network.heads(*as_tensors(network.gate_bias, slots))
    yield Choices(heads, gold.labels.heads, np.ones(1))


def clause_choices(
    network: Any, batch: Batch, units: int, levels: Sequence[str], rng: np.random.Generator
) -> Iterator[Choices]:
    """Serves Clause Structure, Interclause, and the module that joins the two."""
    gold, patterns = batch
    below, weights = Below.of(patterns, gold.blocks, gold.timeline), _tick_weights(gold)
    is_lowest = "structure" in levels
    inputs = below.for_structure() if is_lowest else below.for_interclause(gold.mapping(rng))
    _, *scores = _call(network, *inputs, at_rest(BLOCKS, len(gold.fits), units))
    targets = {"structure": gold.labels.clauses, "interclause": gold.labels.hosts}
    for level, level_scores in zip(levels, scores, strict=True):
        yield Choices(level_scores, targets[level], weights[..., None])


def role_choices(
    network: Any, batch: Batch, units: int, one_clause: bool, rng: np.random.Generator
) -> Iterator[Choices]:
    """Runs each module on those of its clauses that the sentences have."""
    gold, patterns = batch
    below = Below.of(patterns, gold.blocks, gold.timeline)
    mapping = gold.mapping(None if one_clause else rng)  # the paper simulates no mistakes
    tick_weights, labels = _tick_weights(gold), gold.labels
    # Attachments cost more, so they are scored once a word, back from the last tick.
    back = TICKS * np.arange(len(tick_weights) // TICKS)[:, None]
    is_used = labels.roles.max(2) > 0
    is_used[0, 0] |= not is_used.any()  # a batch of oversized sentences still needs a loss, of 0
    used = np.argwhere(is_used)
    for number, module in enumerate(network.copies):
        sentences, clauses = used[used[:, 1] % len(network.copies) == number].T
        if not len(sentences):
            continue
        asked, weights = (
            (gold.timeline.last[sentences] - 1 - back).clip(0),
            tick_weights[:, sentences],
        )
        wanted, modified = labels.roles[sentences, clauses], labels.modifies[sentences]
        if one_clause:
            inputs, blocks = below.for_one_clause(mapping, sentences, clauses)
            wanted = blocks.gather(wanted, NO_ROLE)[-1]
            modified = blocks.gather(np.take_along_axis(blocks.places[-1], modified, 1), IGNORED)[
                -1
            ]
        else:
            inputs = below.for_roles(mapping, sentences, clauses)
            modified = np.where(labels.clauses[sentences] == clauses[:, None], modified, IGNORED)
        _, roles, hosts = _call(module, *inputs, at_rest(BLOCKS, len(sentences), units), asked)
        yield Choices(roles, wanted, weights[..., None])
        yield Choices(hosts, modified, np.take_along_axis(weights, asked, 0)[..., None])


def _call(network: Any, *arrays: np.ndarray) -> Any:
    return network(*as_tensors(next(network.parameters()), *arrays))


def _tick_weights(gold: Gold) -> np.ndarray:
    """Returns [ticks, sentences]. A sentence that does not fit the blocks weighs nothing."""
    ticks, last = np.arange(1, len(gold.timeline.word))[:, None], gold.timeline.last
    return ((ticks == last) + (ticks < last) * EARLY_WEIGHT / last) * gold.fits
