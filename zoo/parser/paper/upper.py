"""The levels above the phrases. Their targets stand from the first word, so they predict."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from zoo.parser.paper.blocks import BLOCKS, CLAUSES, SLOTS, TICKS, Blocks, Timeline
from zoo.parser.paper.gold import FIRST_ROLE, IGNORED, NO_CLAUSE, RELATIONS, Gold
from zoo.parser.paper.units import OUTPUT_GAIN, Connections, Layer, weighted_loss
from zoo.runtime.hidden_units import HiddenUnits

EARLY_WEIGHT = 0.5  # of all the ticks before the last, which weighs 1


class Below(NamedTuple):
    """What the levels below show, at tick 0 and the ticks to run."""

    contents: Tensor  # [distinct, SLOTS * features]
    held: np.ndarray  # [1 + ticks, sentences, BLOCKS]
    ended: np.ndarray  # [1 + ticks, sentences]

    @classmethod
    def of(cls, patterns: Tensor, blocks: Blocks, timeline: Timeline) -> "Below":
        return cls(patterns[blocks.contents].flatten(1), blocks.held[..., :BLOCKS], timeline.ended)

    def __getitem__(self, sentences: np.ndarray) -> "Below":  # type: ignore[override]
        return self._replace(held=self.held[:, sentences], ended=self.ended[:, sentences])


class BlockReader(nn.Module):
    """A Layer that hears the blocks, a mark on each, and the end of the sentence."""

    def __init__(self, features: int, units: int, marks: int, labels: int) -> None:
        super().__init__()
        self.from_blocks = Connections(SLOTS * features, units)
        self.from_marks = Connections(marks + 1, units)
        self.layer = Layer(units, labels)
        patterns = [
            torch.cat([own, torch.tensor([end])]) for own in torch.eye(marks) for end in (0, 1)
        ]
        self.register_buffer("mark_patterns", torch.stack(patterns), persistent=False)

    def forward(
        self, below: Below, marks: np.ndarray, hidden: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        shown = (2 * marks + below.ended[..., None]).transpose(0, 2, 1)
        drive = self.from_blocks(below.contents, below.held.transpose(0, 2, 1))
        return self.layer(drive + self.from_marks(self.mark_patterns, shown), hidden)


class _OfReaders(nn.Module):
    def hidden_units(self) -> list[HiddenUnits]:
        readers = (own for own in self.modules() if isinstance(own, BlockReader))
        return [own.layer.units.hidden(own.from_blocks, own.from_marks) for own in readers]


def tick_weights(gold: Gold) -> np.ndarray:
    """[ticks, sentences]"""
    ticks, last = np.arange(1, len(gold.timeline.word))[:, None], gold.timeline.last
    return ((ticks == last) + (ticks < last) * EARLY_WEIGHT / last) * gold.fits


class ClauseNetwork(_OfReaders):
    """The mapping units of Clause Structure, the labelling units of Interclause, or both."""

    def __init__(self, features: int, units: int, levels: Sequence[str]) -> None:
        super().__init__()
        self.maps, self.links = "structure" in levels, "interclause" in levels
        self.sizes = [self.maps * (CLAUSES + 1), self.links * CLAUSES * len(RELATIONS)]
        self.reader = BlockReader(features, units, 1 if self.maps else CLAUSES + 1, sum(self.sizes))

    def forward(
        self, below: Below, mapping: np.ndarray | None, hidden: Tensor | None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The hidden units; each block's clause, [ticks, sentences, BLOCKS, CLAUSES + 1]; and each
        clause's host, [ticks, sentences, CLAUSES, hosts + 1]."""
        marks = np.zeros_like(below.held) if self.maps or mapping is None else mapping
        hidden, scores = self.reader(below, marks, hidden)
        clauses, hosts = scores.transpose(1, 2).split(self.sizes, 3)
        if self.links:
            hosts = hosts.unflatten(3, (CLAUSES, -1)).transpose(2, 3).flatten(3)
            hosts = nn.functional.pad(hosts, (0, 1))
        return hidden, clauses, hosts

    def loss(self, gold: Gold, patterns: Tensor, rng: np.random.Generator) -> Tensor:
        below = Below.of(patterns, gold.blocks, gold.timeline)
        _, clauses, hosts = self(below, None if self.maps else gold.mapping(rng), None)
        weights = tick_weights(gold)[..., None]
        pairs = (self.maps, clauses, gold.labels.clauses), (self.links, hosts, gold.labels.hosts)
        return sum(weighted_loss(own, target, weights) for has, own, target in pairs if has)  # type: ignore[return-value]


class RoleModule(nn.Module):
    """Labels the blocks for one clause. It also sees the others, since "Mary" in "Mary wants to
    leave" has a role in a clause that is not hers."""

    def __init__(self, features: int, units: int, roles: int) -> None:
        super().__init__()
        self.reader = BlockReader(features, units, 4, FIRST_ROLE + roles)
        self.to_attachment = nn.Linear(units, 32)
        self.by_distance = nn.Parameter(torch.zeros(2 * BLOCKS - 1))

    def forward(
        self, below: Below, mapping: np.ndarray, clauses: np.ndarray, hidden: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """A block is marked as of an earlier clause, this one, a later one, or none."""
        marks = np.where(mapping == NO_CLAUSE, 3, np.sign(mapping - clauses[:, None]) + 1)
        hidden, scores = self.reader(below, marks, hidden)
        return hidden, scores.transpose(1, 2)

    def attachments(self, hidden: Tensor) -> Tensor:
        """From [..., BLOCKS, units]: a score for each block to modify each block."""
        seeks, offers = self.to_attachment(OUTPUT_GAIN * hidden).chunk(2, -1)
        blocks = torch.arange(BLOCKS, device=hidden.device)
        return seeks @ offers.mT + self.by_distance[blocks - blocks[:, None] + BLOCKS - 1]


class RoleNetwork(_OfReaders):
    def __init__(self, features: int, units: int, roles: int, shared: bool) -> None:
        super().__init__()
        copies = 1 if shared else CLAUSES
        self.copies = nn.ModuleList(RoleModule(features, units, roles) for _ in range(copies))

    def groups(self, wanted: np.ndarray) -> list[tuple[RoleModule, np.ndarray, np.ndarray]]:
        """Each module, with the sentences and clauses that it serves among [sentences, CLAUSES]."""
        sentences, clauses = wanted.nonzero()
        served = [clauses % len(self.copies) == number for number in range(len(self.copies))]
        pairs = zip(self.copies, served, strict=True)
        return [(module, sentences[own], clauses[own]) for module, own in pairs if own.any()]  # type: ignore[misc]

    def loss(self, gold: Gold, patterns: Tensor, rng: np.random.Generator) -> Tensor:
        below, mapping = Below.of(patterns, gold.blocks, gold.timeline), gold.mapping(rng)
        weights, labels = tick_weights(gold), gold.labels
        # Attachments cost more, so they are scored once a word, back from the last tick.
        ticks = (gold.timeline.last - 1 - TICKS * np.arange(len(weights) // TICKS)[:, None]).clip(0)
        loss = 0 * self.copies[0].by_distance.sum()  # type: ignore[operator]
        for module, sentences, clauses in self.groups(labels.roles.max(2) > 0):
            hidden, roles = module(below[sentences], mapping[:, sentences], clauses, None)
            own = weights[:, sentences]
            loss = loss + weighted_loss(roles, labels.roles[sentences, clauses], own[..., None])
            times, rows = ticks[:, sentences], np.arange(len(sentences))
            cells = (times[..., None] * BLOCKS + np.arange(BLOCKS)) * len(rows) + rows[:, None]
            picked = hidden.flatten(0, 2).index_select(
                0, torch.as_tensor(cells.ravel(), device=hidden.device)
            )
            is_own = labels.clauses[sentences] == clauses[:, None]
            loss = loss + weighted_loss(
                module.attachments(picked.view(*cells.shape, -1)),
                np.where(is_own, labels.modifies[sentences], IGNORED),
                own[times, rows][..., None],
            )
        return loss
