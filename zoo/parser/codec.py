"""What the codecs of both parsers share. A codec is the Word level, and needs only NumPy."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np

from zoo.tasks.parsing.scores import Row


class WordLevel:
    """The Word level turns text into the arrays that the subnets hear. It learns nothing.

    `vocabulary` is plain JSON. `tables` holds the arrays that are stored beside the weights.
    """

    max_words: ClassVar[int]

    def __init__(self, vocabulary: dict[str, Any]) -> None:
        self.vocabulary = vocabulary
        self.tables: dict[str, np.ndarray] = {}

    def tokenise(self, text: str) -> list[str]:
        raise NotImplementedError

    def refusal(self, words: Sequence[str], earlier: int = 0) -> str | None:
        """Says why these words cannot be read after so many earlier ones, if they cannot."""
        if earlier + len(words) > self.max_words:
            return f"It has more than {self.max_words:,} words, which is this parser's limit."
        return None

    def encode(self, rows: Sequence[Row]) -> Any:
        """Returns a batch for training, which holds the words and every level's gold output."""
        raise NotImplementedError

    def absorb(self, other: Self) -> str | None:
        """Takes in what another part's Word level adds, or says why the two do not fit."""
        raise NotImplementedError


def softmax(scores: np.ndarray, axis: int | tuple[int, ...] = -1) -> np.ndarray:
    odds = np.exp(scores - scores.max(axis, keepdims=True))
    return odds / odds.sum(axis, keepdims=True)
