"""Turns gold parses into each level's targets, and into simulated input for the level above."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from zoo.parser.paper.blocks import (
    ALL_BLOCKS,
    BLOCKS,
    CLAUSES,
    CLOSED,
    GATES,
    SLOTS,
    Blocks,
    Timeline,
    gated,
)
from zoo.tasks.parsing.results import MAIN, RELATIVE, SUBORDINATE
from zoo.tasks.parsing.scores import Row

NO_CLAUSE = CLAUSES  # an empty block, or a phrase that the next one repeats
NO_ROLE, ACTION, FIRST_ROLE = range(3)
RELATIONS = (RELATIVE, SUBORDINATE)
NO_HOST = BLOCKS * len(RELATIONS)
IGNORED = -100  # torch's mark for a missing target


class Labels(NamedTuple):
    """The state of all labelling units, for some sentences."""

    heads: np.ndarray  # [sentences, BLOCKS]: a slot
    clauses: np.ndarray  # [sentences, BLOCKS]
    roles: np.ndarray  # [sentences, CLAUSES, BLOCKS]
    modifies: np.ndarray  # [sentences, BLOCKS]: a block; its own for none
    hosts: np.ndarray  # [sentences, CLAUSES]: block * len(RELATIONS) + relation


class Gold:
    """Gold holds the targets of some sentences. `is_filler` and `is_content` ask the lexicon."""

    def __init__(
        self,
        rows: Sequence[Row],
        timeline: Timeline,
        roles: Sequence[str],
        is_filler: Callable[[str], bool],
        is_content: Callable[[str], bool],
    ) -> None:
        count, self.timeline = len(rows), timeline
        self.labels = Labels(
            np.full((count, BLOCKS), IGNORED),
            np.full((count, BLOCKS), NO_CLAUSE),
            np.full((count, CLAUSES, BLOCKS), NO_ROLE),
            np.tile(np.arange(BLOCKS), (count, 1)),
            np.full((count, CLAUSES), NO_HOST),
        )
        self.fits = np.zeros(count, bool)
        gates = np.full(timeline.classes.shape, CLOSED)
        for number, row in enumerate(rows):
            blocks = _assign_gates(row, gates[number, 1:], is_filler, is_content)
            if blocks is not None and _has_units_for(row["clauses"]):
                self.fits[number] = True
                _label(row, blocks, roles, Labels(*(units[number] for units in self.labels)))
        # A gate's target is computed for each tick: it is open for as long as its word lasts.
        self.gate_targets = gates[np.arange(count), timeline.word]
        self.gates = np.where(self.gate_targets == IGNORED, CLOSED, self.gate_targets)
        slots = [np.zeros((count, ALL_BLOCKS, GATES), np.int64)]
        for gate, word in zip(self.gates[1:], timeline.word[1:], strict=True):
            slots.append(gated(slots[-1], gate, word))
        self.slots = np.stack(slots)
        self.blocks = Blocks.of(self.slots, timeline)

    def mapping(self, rng: np.random.Generator | None = None) -> np.ndarray:
        """Returns each block's clause from when it is filled, as [1 + ticks, sentences, BLOCKS].

        With `rng`, some blocks begin in a wrong clause, as in the real Clause Structure level.
        """
        age = (self.blocks.held[..., :BLOCKS] > 0).cumsum(0)
        clauses = self.labels.clauses
        if rng is not None:
            is_wrong = (rng.random(clauses.shape) < 0.2) & (
                age <= rng.integers(1, 14, clauses.shape)
            )
            is_wrong &= (self.timeline.ended.cumsum(0) <= rng.integers(0, 4, len(clauses)))[
                ..., None
            ]
            guesses = np.where(
                rng.random(clauses.shape) < 0.5,
                np.roll(clauses, 1, 1),
                rng.integers(0, CLAUSES + 1, clauses.shape),
            )
            clauses = np.where(is_wrong, guesses, clauses)
        return np.where(age > 0, clauses, NO_CLAUSE)


def _has_units_for(clauses: Sequence[Row]) -> bool:
    return len(clauses) <= CLAUSES and all(
        clause["action"] is not None and clause["relation"] in (MAIN, *RELATIONS)
        for clause in clauses
    )


def _assign_gates(
    row: Row, gates: np.ndarray, is_filler: Callable[[str], bool], is_content: Callable[[str], bool]
) -> list[tuple[int, int]] | None:
    """Returns each phrase's block and head slot, or None if the sentence does not fit.

    Words before a phrase that belong to none are a false start. The phrase overwrites it, unless it
    holds a content word: a gate cannot tell that from a phrase of its own, so it keeps its block.
    """
    words, block, done, placed = row["words"], 0, 0, []
    for phrase in row["phrases"]:
        for start, end in (done, phrase["start"]), (phrase["start"], phrase["end"]):
            spoken = [index for index in range(start, end) if not is_filler(words[index])]
            for slot, index in enumerate(spoken):
                gates[index] = block * GATES + slot
                if slot == SLOTS or block == BLOCKS:
                    gates[index + 1 :] = IGNORED
                    return None
            if end == phrase["end"]:
                if phrase["head"] not in spoken:
                    return None
                placed.append((block, spoken.index(phrase["head"])))
            block += end == phrase["end"] or any(is_content(words[index]) for index in spoken)
        done = phrase["end"]
    return placed


def _label(row: Row, placed: list[tuple[int, int]], roles: Sequence[str], labels: Labels) -> None:
    blocks = [block for block, _ in placed]
    for phrase, (block, head) in zip(row["phrases"], placed, strict=True):
        labels.heads[block], labels.clauses[block] = head, phrase["clause"]
        if phrase["modifies"] is not None:
            labels.modifies[block] = blocks[phrase["modifies"]]
    for number, clause in enumerate(row["clauses"]):
        labels.roles[number, blocks[clause["action"]]] = ACTION
        for role in (named for named in clause["roles"] if named["role"] in roles):
            labels.roles[number, blocks[role["phrase"]]] = FIRST_ROLE + roles.index(role["role"])
        if clause["parent"] is not None:
            host = clause["antecedent"]
            host = blocks[row["clauses"][clause["parent"]]["action"] if host is None else host]
            labels.hosts[number] = host * len(RELATIONS) + RELATIONS.index(clause["relation"])
