"""What a parser's units do during one sentence."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from zoo.io.errors import ZooError, at_most
from zoo.parser.pipeline import Pipeline, Unit

MAX_TRACED_WORDS = 40


class Trace(NamedTuple):
    """Each word lasts `ticks`. The remaining ticks are those after the end."""

    words: list[str]
    ticks: int
    units: dict[Unit, np.ndarray]  # [ticks]; 0 while a unit's words are still to come
    hidden: dict[str, np.ndarray]  # each subnet's, [ticks, units]
    contents: dict[str, str]  # the words in each place that a unit's name refers to

    @property
    def heard(self) -> list[str]:
        """The word at each tick."""
        heard = [word for word in self.words for _ in range(self.ticks)]
        return heard + ["(end)"] * (len(next(iter(self.hidden.values()))) - len(heard))


def trace(pipeline: Pipeline, sentence: str | Sequence[str]) -> Trace:
    words = pipeline.words_of(sentence) or []
    at_most(MAX_TRACED_WORDS, len(words), "words to trace")
    if problem := pipeline.word_level.refusal(words) if words else "There are no words to trace.":
        raise ZooError(problem)
    with pipeline.inferring():
        state, labelling, activations = pipeline.start(), [], []
        for word in [*words, None]:
            state = pipeline.advance(state, word)
            labelling.append(pipeline.labelling_units(state))
            activations.append(pipeline.activations(state))
    hidden = {
        name.removesuffix(".hidden"): [
            step[name].reshape(len(step[name]), -1) for step in activations
        ]
        for name in activations[0]
        if name.endswith(".hidden")
    }
    rest = [np.zeros(len(step)) for step in hidden["phrase"]]
    units = {
        unit: np.concatenate(
            [step.get(unit, idle) for step, idle in zip(labelling, rest, strict=True)]
        )
        for unit in dict.fromkeys(unit for step in reversed(labelling) for unit in step)
    }
    joined = {name: np.concatenate(steps) for name, steps in hidden.items()}
    return Trace(list(words), len(rest[0]), units, joined, pipeline.contents(state))
