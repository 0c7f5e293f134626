"""Phrase blocks: symbol buffers whose slots take the current word when their gate is open."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

BLOCKS, SLOTS, CLAUSES = 10, 4, 3
# One more block, and one more gate in each, lead nowhere. They tell that a sentence is too long.
ALL_BLOCKS, GATES = BLOCKS + 1, SLOTS + 1
CLOSED = ALL_BLOCKS * GATES  # stands for the open gate while none is open
EMPTY = 0  # the class of no word. In a slot, words count from 1
TICKS, CLOSING_TICKS = 3, 8  # of a word, and of the silence after the last one


@dataclass(slots=True)
class Timeline:
    """A timeline says which word of each sentence is heard at each tick, from tick 1 on."""

    classes: np.ndarray  # [sentences, 1 + words]: the syntactic and semantic part of each word
    word: np.ndarray  # [1 + ticks, sentences]: the number of the word, which acts as its ID part
    onset: np.ndarray  # [1 + ticks, sentences]: whether a word begins
    ended: np.ndarray  # [1 + ticks, sentences]
    last: np.ndarray  # [sentences]: the last tick of each

    @classmethod
    def of(
        cls, classes: Sequence[Sequence[int]], ticks: Sequence[Sequence[int] | None]
    ) -> "Timeline":
        """Lays out whole sentences, from the class of each word and how long it lasts."""
        lasting = [
            durations or [TICKS] * len(words)
            for words, durations in zip(classes, ticks, strict=True)
        ]
        spoken = np.array([sum(durations) for durations in lasting])
        padded = np.zeros((len(classes), 1 + max(map(len, classes))), np.int64)
        word = np.zeros((1 + spoken.max() + CLOSING_TICKS, len(classes)), np.int64)
        for number, (words, durations) in enumerate(zip(classes, lasting, strict=True)):
            padded[number, 1 : 1 + len(words)] = words
            word[1 : 1 + spoken[number], number] = np.repeat(
                np.arange(1, 1 + len(words)), durations
            )
        onset = np.diff(word, axis=0, prepend=0) > 0
        return cls(
            padded, word, onset, np.arange(len(word))[:, None] > spoken, spoken + CLOSING_TICKS
        )

    def classes_of(self, words: np.ndarray) -> np.ndarray:
        """Returns the classes of the words with these numbers, [ticks, sentences, ...]."""
        sentences = np.arange(len(self.classes)).reshape(-1, *[1] * (words.ndim - 2))
        return self.classes[sentences, words]


def gated(slots: np.ndarray, gate: np.ndarray, word: np.ndarray) -> np.ndarray:
    """Returns the slots, [sentences, ALL_BLOCKS, GATES], after a tick.

    Writing a slot empties the later ones of its block, so a phrase that starts again leaves nothing
    behind.
    """
    block, slot = np.divmod(gate[:, None, None], GATES)
    is_open = (np.arange(ALL_BLOCKS)[:, None] == block) & (word[:, None, None] > 0)
    written = np.where(np.arange(GATES) == slot, word[:, None, None], EMPTY)
    return np.where(is_open & (np.arange(GATES) >= slot), written, slots)


@dataclass(slots=True)
class Blocks:
    """Learning units see the classes of the words in the blocks' slots, and never an ID."""

    contents: np.ndarray  # [distinct, SLOTS]; the first is the empty block
    held: np.ndarray  # [1 + ticks, sentences, ALL_BLOCKS]: indexes `contents`

    @classmethod
    def of(cls, slots: np.ndarray, timeline: Timeline) -> "Blocks":
        classes = timeline.classes_of(slots[..., :SLOTS]).astype(np.uint16)
        keys = np.ascontiguousarray(classes).view(np.uint64)
        distinct, held = np.unique(np.append(keys, np.uint64(0)), return_inverse=True)
        contents = distinct.view(np.uint16).reshape(-1, SLOTS).astype(np.int64)
        return cls(contents, held[:-1].reshape(keys.shape[:-1]))
