"""What the paper's parser and the parser of real text each supply to the shared assembly."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import torch
from torch import Tensor, nn

from zoo.runtime.batching import by_length
from zoo.tasks.corpus import Corpus
from zoo.tasks.parsing.results import Expectation, Parse
from zoo.tasks.parsing.scores import LEVELS, Row

if TYPE_CHECKING:
    from zoo.parser.base import ParsingModel

LEAST_EXPECTED = 0.2  # the probability from which a stream lists an expectation

Unit = tuple[str, str, str]  # a labelling unit's level, group and name


class WordLevel(nn.Module):
    """The fixed level below the subnets. Training changes nothing in it."""

    max_words: ClassVar[int]
    _place: Tensor

    def __init__(self, vocabulary: dict[str, Any]) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        self.register_buffer("_place", torch.empty(0), persistent=False)

    @classmethod
    def from_corpus(cls, corpus: Corpus, settings: Mapping[str, Any]) -> Self:
        raise NotImplementedError

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, device=self._place.device)

    def tokenise(self, text: str) -> list[str]:
        raise NotImplementedError

    def refusal(self, words: Sequence[str], earlier: int = 0) -> str | None:
        """Why these words cannot be read after so many earlier ones, if they cannot."""
        if earlier + len(words) > self.max_words:
            return f"It has more than {self.max_words:,} words, which is this parser's limit."
        return None

    def encode(self, rows: Sequence[Row]) -> Any:
        """A batch for training: the words, and every level's gold output."""
        raise NotImplementedError

    def absorb(self, other: Self) -> str | None:
        """Takes in what another part's Word level adds, or says why the two do not fit."""
        raise NotImplementedError


class Pipeline:
    """Runs subnets in order. A state is never changed, so going back to one undoes a word."""

    batch_words = batch_sentences = 2048

    def __init__(self, model: "ParsingModel") -> None:
        self.word_level: Any = model.word_level
        self.subnets = {level: subnet for subnet in model.subnets() for level in subnet.levels}
        self.inferring, self._infer_each = model.inferring, model.infer_each

    def parse(self, rows: Sequence[Row]) -> list[Parse]:
        """Parses each row's `words`, in batches of like length."""
        simulated = len(self.subnets) < len(LEVELS)
        lengths = [len(row["words"]) for row in rows]

        def numbered(batch: list[int]) -> list[tuple[int, Parse]]:
            own = self.parse_batch([rows[index] for index in batch], simulated)
            return list(zip(batch, own, strict=True))

        batches = by_length(lengths, self.batch_words, self.batch_sentences)
        parses = dict(chain.from_iterable(self._infer_each(numbered, batches)))
        return [parses.get(index) or Parse.empty() for index in range(len(rows))]

    def parse_batch(self, rows: Sequence[Row], simulated: bool) -> Iterable[Parse]:
        """If `simulated`, a row's gold parse stands in for each level that has no subnet."""
        raise NotImplementedError

    def start(self) -> Any:
        raise NotImplementedError

    def advance(self, state: Any, word: str | None) -> Any:
        """The state after one more word, or with None after the end."""
        raise NotImplementedError

    def read(self, state: Any) -> Parse:
        raise NotImplementedError

    def expectations(self, state: Any) -> list[Expectation]:
        raise NotImplementedError

    def activations(self, state: Any) -> dict[str, np.ndarray]:
        raise NotImplementedError

    def labelling_units(self, state: Any) -> dict[Unit, np.ndarray]:
        """Their activity at each tick of the last word."""
        raise NotImplementedError

    def contents(self, state: Any) -> dict[str, str]:
        """The words in each place that the names of units refer to, such as "phrase 2"."""
        raise NotImplementedError
