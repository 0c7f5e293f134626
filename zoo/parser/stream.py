"""Parses a sentence as its words arrive."""

from typing import Any, Self

import numpy as np

from zoo.io.errors import ZooError
from zoo.parser.pipeline import Pipeline
from zoo.tasks.parsing.results import Expectation, Parse


class Stream:
    """A stream is one sentence in progress. A model serves any number of streams at once."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._states: list[Any] = [pipeline.start()]
        self._words: list[str] = []
        self._error: str | None = None  # for the first word that has no state
        self._is_finished = False

    def feed(self, word: str) -> Parse:
        """Returns the parse so far, which has `error` from a refused word until it is revoked."""
        if self._is_finished:
            raise ZooError("This stream is finished. Start another, or revoke its last word.")
        if not isinstance(word, str):
            raise ZooError(f"A word must be a string, not {type(word).__name__}.")
        self._error = self._error or self._pipeline.word_level.refusal([word], len(self._words))
        self._advance(word)
        self._words.append(word)
        return self.parse

    def revoke(self) -> Parse:
        """Takes the last word back, and returns the parse from before it."""
        if not self._words:
            raise ZooError("There is no word to revoke.")
        self._words.pop()
        del self._states[len(self._words) + 1 :]
        if len(self._states) > len(self._words):
            self._error = None
        self._is_finished = False
        return self.parse

    def finish(self) -> Parse:
        """Returns the final parse, which equals `predict`'s for the list of the words."""
        if self._words and not self._is_finished:
            self._advance(None)
        self._is_finished = True
        return self.parse

    def fork(self) -> Self:
        """Returns a copy that goes on by itself. It shares the model and the states so far."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _states=[*self._states], _words=[*self._words])
        return twin

    __copy__ = fork

    def __deepcopy__(self, memo: object) -> Self:
        return self.fork()

    def _advance(self, word: str | None) -> None:
        if self._error is None:
            with self._pipeline.inferring():
                self._states.append(self._pipeline.advance(self._states[-1], word))

    @property
    def parse(self) -> Parse:
        if self._error is not None:
            return Parse.refused(self._words, self._error)
        return self._pipeline.read(self._states[-1])

    def expectations(self) -> list[Expectation]:
        """Returns what the clauses so far still wait for, the likeliest first."""
        if self._is_finished or self._error is not None:
            return []
        expectations = self._pipeline.expectations(self._states[-1])
        return sorted(expectations, key=lambda expectation: -expectation.probability)

    def activations(self) -> dict[str, np.ndarray]:
        """Returns the activity of each group of units during the last word, tick by tick."""
        return self._pipeline.activations(self._states[-1])
