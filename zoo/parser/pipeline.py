"""Runs a codec and its subnets in order. It needs only NumPy, whatever runs the networks."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

import numpy as np

from zoo.runtime.batching import by_length
from zoo.tasks.inputs import list_inputs
from zoo.tasks.parsing.results import Expectation, Parse
from zoo.tasks.parsing.scores import LEVELS, Row

LEAST_EXPECTED = 0.2  # the probability from which a stream lists an expectation

Unit = tuple[str, str, str]  # a labelling unit's level, group and name


class Stage(NamedTuple):
    """A subnet as a pipeline sees it.

    `run(name, *arrays)` calls the network's method or submodule of that name, such as "forward"
    or "step", and returns its outputs as a list of arrays.
    """

    levels: tuple[str, ...]
    settings: Mapping[str, Any]
    run: Callable[..., list[np.ndarray]]


class Pipeline:
    """A pipeline parses batches of sentences, or one sentence word by word.

    A state is never changed, so going back to one undoes a word. The networks run inside the
    context `inferring`, and `map_batches` may spread the batches over the cores.
    """

    batch_words = batch_sentences = 2048

    def __init__(
        self,
        word_level: Any,
        stages: Iterable[Stage],
        inferring: Callable[[], AbstractContextManager[object]] = nullcontext,
        map_batches: Callable[..., Iterable[Any]] = map,
    ) -> None:
        self.word_level, self.inferring, self._map_batches = word_level, inferring, map_batches
        self.stages = sorted(stages, key=lambda stage: LEVELS.index(stage.levels[0]))
        self.stage_of = {level: stage for stage in self.stages for level in stage.levels}

    def words_of(self, sentence: object) -> list[str] | None:
        """Returns the words of a string or of a list of words, and None for anything else."""
        if isinstance(sentence, str):
            return self.word_level.tokenise(sentence)
        if isinstance(sentence, list | tuple) and all(isinstance(word, str) for word in sentence):
            return list(sentence)
        return None

    def predict(self, inputs: Iterable[object]) -> list[Parse]:
        sentences = list_inputs(inputs, "sentences")
        return self.parse([{"words": self.words_of(sentence)} for sentence in sentences])

    def parse(self, rows: Sequence[Row]) -> list[Parse]:
        """Parses each row's `words`. Its gold parse stands in for any level without a subnet."""
        parses: list[Any] = [self._without_subnets(row["words"]) for row in rows]
        lengths = [
            0 if parse else len(row["words"]) for row, parse in zip(rows, parses, strict=True)
        ]

        def fill_in(batch: list[int]) -> None:
            parsed = self.parse_batch([rows[index] for index in batch])
            for index, parse in zip(batch, parsed, strict=True):
                parses[index] = parse

        list(self._map_batches(fill_in, by_length(lengths, self.batch_words, self.batch_sentences)))
        return parses

    def _without_subnets(self, words: list[str] | None) -> Parse | None:
        """Returns the result for an input that is empty or refused."""
        if words is None:
            return Parse.refused([], "An input must be a string or a list of strings.")
        if problem := self.word_level.refusal(words):
            return Parse.refused(words, problem)
        return None if len(words) else Parse.empty()

    @property
    def is_whole(self) -> bool:
        return len(self.stage_of) == len(LEVELS)

    def parse_batch(self, rows: Sequence[Row]) -> Iterable[Parse]:
        raise NotImplementedError

    def start(self) -> Any:
        """Returns the state before the first word."""
        raise NotImplementedError

    def advance(self, state: Any, word: str | None) -> Any:
        """Returns the state after one more word, or with None after the end."""
        raise NotImplementedError

    def read(self, state: Any) -> Parse:
        raise NotImplementedError

    def expectations(self, state: Any) -> list[Expectation]:
        raise NotImplementedError

    def activations(self, state: Any) -> dict[str, np.ndarray]:
        raise NotImplementedError

    def labelling_units(self, state: Any) -> dict[Unit, np.ndarray]:
        """Returns each labelling unit's activity at each tick of the last word."""
        raise NotImplementedError

    def contents(self, state: Any) -> dict[str, str]:
        """Returns the words in each place that a unit's name refers to, such as "phrase 2"."""
        raise NotImplementedError
