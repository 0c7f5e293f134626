"""What an MCNAM says about a word."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

MAX_WORD_LENGTH = 200
LEAST_PROBABILITY = 0.05  # below this, only a word's best analysis is listed


def bundle_key(tags: Iterable[str]) -> frozenset[str]:
    """Neither the order nor the case of its tags tells one bundle from another."""
    return frozenset(map(str.upper, tags))


@dataclass(init=False)
class Analysis:
    """A lemma with its features.

    `probability` is the chance that this analysis is a right one. An ambiguous form has several
    right analyses, so a form's probabilities can sum to more than 1.
    """

    __slots__ = ("_features", "known_lemma", "lemma", "probability")
    lemma: str
    features: list[str]
    probability: float
    known_lemma: bool

    def __init__(
        self, lemma: str, features: Sequence[str], probability: float, known_lemma: bool
    ) -> None:
        self.lemma = lemma
        self._features = features
        self.probability = probability
        self.known_lemma = known_lemma

    @property  # type: ignore[no-redef]
    def features(self) -> list[str]:
        # Analyses share a tuple until one is asked for, which spares the garbage collector.
        if not isinstance(self._features, list):
            self._features = list(self._features)
        return self._features

    @features.setter
    def features(self, features: list[str]) -> None:
        self._features = features

    def copy(self) -> "Analysis":
        return Analysis(self.lemma, tuple(self._features), self.probability, self.known_lemma)

    def to_dict(self) -> dict[str, Any]:
        return {
            "lemma": self.lemma,
            "features": list(self._features),
            "probability": self.probability,
            "known_lemma": self.known_lemma,
        }

    def __str__(self) -> str:
        note = "" if self.known_lemma else ", new lemma"
        return f"{self.lemma} {';'.join(self._features)} ({self.probability:.2f}{note})"


@dataclass(slots=True)
class Word:
    """A form with its analyses, best first. `error` says why a form was refused."""

    form: str
    analyses: list[Analysis]
    error: str | None = None

    def copy(self) -> "Word":
        return Word(self.form, [analysis.copy() for analysis in self.analyses], self.error)

    def to_dict(self) -> dict[str, Any]:
        result = {"form": self.form, "analyses": [each.to_dict() for each in self.analyses]}
        return result if self.error is None else {**result, "error": self.error}

    def __str__(self) -> str:
        if self.error is not None:
            return f"{self.form[:MAX_WORD_LENGTH]}\trefused: {self.error}"
        return f"{self.form}\t{' | '.join(map(str, self.analyses)) or 'no analysis'}"
