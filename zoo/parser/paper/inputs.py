"""The arrays that each of the paper's networks hears, in the order of its arguments.

Units below a network show only a few distinct patterns. So the network gets each pattern once,
and for each tick, block and sentence the number of the pattern that is shown. Tick 0 is the one
before the first to run.
"""

from typing import NamedTuple

import numpy as np

from zoo.parser.paper.blocks import ALL_BLOCKS, BLOCKS, GATES, Blocks, Timeline
from zoo.parser.paper.gold import NO_CLAUSE, NO_ROLE

Arrays = tuple[np.ndarray, ...]


def at_rest(blocks: int, sentences: int, units: int) -> np.ndarray:
    return np.zeros((blocks, sentences, units), np.float32)


def phrase_inputs(
    patterns: np.ndarray, timeline: Timeline, blocks: Blocks, gates: np.ndarray
) -> Arrays:
    """`blocks` and the open `gates`, [1 + ticks, sentences], are those from before each tick."""
    word = 2 * timeline.classes_of(timeline.word) + timeline.onset
    held, none = blocks.held.transpose(0, 2, 1), len(blocks.contents)
    previous = np.concatenate([np.full_like(held[:, :1], none), held[:, :-1]], 1)
    following = np.concatenate([held[:, 1:], np.zeros_like(held[:, :1])], 1)
    near = gates[:, None] - GATES * (np.arange(ALL_BLOCKS)[:, None] - 1)
    is_near = (near >= 0) & (near < 2 * GATES) & (gates < ALL_BLOCKS * GATES)[:, None]
    nearby = 2 * np.where(is_near, near, 2 * GATES) + (following > 0)
    # The word's last unit pulses at its onset.
    words = np.zeros((2 * len(patterns), patterns.shape[1] + 1), np.float32)
    words[:, :-1], words[1::2, -1] = patterns.repeat(2, 0), 1
    # The blocks' last unit and last pattern stand for the start, before the first block.
    contents = np.zeros((none + 1, blocks.contents.shape[1] * patterns.shape[1] + 1), np.float32)
    contents[:-1, :-1], contents[-1, -1] = patterns[blocks.contents].reshape(none, -1), 1
    return words, word[:, None], contents, held, previous, nearby


class Below(NamedTuple):
    """What the Word and Phrase levels show to those above."""

    contents: np.ndarray  # [distinct blocks, SLOTS * features]
    held: np.ndarray  # [1 + ticks, BLOCKS, sentences]: indexes `contents`
    ended: np.ndarray  # [1 + ticks, 1, sentences]

    @classmethod
    def of(cls, patterns: np.ndarray, blocks: Blocks, timeline: Timeline) -> "Below":
        contents = patterns[blocks.contents].reshape(len(blocks.contents), -1)
        return cls(contents, blocks.held[..., :BLOCKS].transpose(0, 2, 1), timeline.ended[:, None])

    def for_structure(self) -> Arrays:
        return self.contents, self.held, self.ended + np.zeros_like(self.held)

    def for_interclause(self, mapping: np.ndarray) -> Arrays:
        """Marks each block with its clause in `mapping`, [1 + ticks, sentences, BLOCKS]."""
        return self.contents, self.held, 2 * mapping.transpose(0, 2, 1) + self.ended

    def for_roles(self, mapping: np.ndarray, sentences: np.ndarray, clauses: np.ndarray) -> Arrays:
        """Gives a column to each of these sentences with its clause.

        A block is marked as part of an earlier clause, of this one, of a later one, or of none.
        """
        mapping = mapping[:, sentences].transpose(0, 2, 1)
        marks = np.where(mapping == NO_CLAUSE, 3, np.sign(mapping - clauses) + 1)
        return self.contents, self.held[..., sentences], 2 * marks + self.ended[..., sentences]

    def for_one_clause(
        self, mapping: np.ndarray, sentences: np.ndarray, clauses: np.ndarray
    ) -> tuple[Arrays, "ClauseBlocks"]:
        """Gives a column to each of these clauses, with only its own phrases, side by side."""
        held = self.held[..., sentences].transpose(0, 2, 1)
        blocks = ClauseBlocks(mapping[:, sentences] == clauses[:, None], held > 0)
        held = blocks.gather(held, 0).transpose(0, 2, 1)
        return (self.contents, held, self.ended[..., sentences] + np.zeros_like(held)), blocks


class ClauseBlocks:
    """Maps a sentence's blocks to those of one clause, for each [1 + ticks, columns, BLOCKS].

    The clause's phrases come first. The empty blocks follow, and stand for the phrases to come.
    """

    def __init__(self, is_member: np.ndarray, is_filled: np.ndarray) -> None:
        self.is_member, self.is_foreign = is_member, is_filled & ~is_member
        self.order = np.argsort(1 - is_member + self.is_foreign, kind="stable")
        self.places = np.argsort(self.order)

    def gather(self, values: np.ndarray, otherwise: int) -> np.ndarray:
        """Moves a value for each of the sentence's blocks to the clause's blocks."""
        return np.take_along_axis(np.where(self.is_member, values, otherwise), self.order, 2)

    def scatter(self, ticks: np.ndarray, roles: np.ndarray, hosts: np.ndarray) -> Arrays:
        """Moves a module's scores back to the sentence's blocks. `hosts` are those at `ticks`.

        The phrases of other clauses have no units, so they get no role and are not modified.
        """
        roles = np.take_along_axis(roles, self.places[1:, ..., None], 2)
        roles[self.is_foreign[1:], NO_ROLE + 1 :] = -np.inf
        then = ticks + 1, np.arange(ticks.shape[1])
        places = self.places[then]
        hosts = np.take_along_axis(hosts, places[..., None], 2)
        hosts = np.take_along_axis(hosts, places[:, :, None], 3)
        return roles, np.where(self.is_foreign[then][:, :, None], -np.inf, hosts)
