"""The paper's Word level: a fixed lexicon, compiled into feature patterns."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from zoo.io.errors import ZooError, at_most, did_you_mean
from zoo.parser.codec import WordLevel
from zoo.parser.paper.blocks import EMPTY, Timeline
from zoo.parser.paper.gold import Gold
from zoo.tasks.corpus import Corpus
from zoo.tasks.parsing.scores import Row

_TOKEN = re.compile(r"\w+(?:['’-]\w+)*|\.\.\.|\S")
_SILENCE = re.compile(r"[.,;:!?…\"“”'‘’()–—-]*")
_CONTENT = {"noun", "pronoun", "verb", "relative", "conjunction", "particle"}
MAX_LEXICON = 60_000  # classes are counted in 16 bits
MAX_FEATURES = 200


class Batch(NamedTuple):
    gold: Gold
    patterns: np.ndarray


class Lexicon(WordLevel):
    """Words with the same features form a class. They differ only in their ID part, which the
    slots carry along but no learning unit sees."""

    max_words = 100

    def __init__(self, vocabulary: dict[str, Any]) -> None:
        super().__init__(vocabulary)
        self._compile()

    def _compile(self) -> None:
        words, features = self.vocabulary["lexicon"], self.vocabulary["features"]
        at_most(MAX_LEXICON, len(words), "words")
        at_most(
            MAX_FEATURES, max(len(features), len(self.vocabulary["roles"])), "features or roles"
        )
        classes = {
            bundle: n for n, bundle in enumerate(dict.fromkeys(map(frozenset, words.values())), 1)
        }
        patterns = [[feature in bundle for feature in features] for bundle in [(), *classes]]
        self.patterns = np.array(patterns, np.float32)  # [1 + classes, features]
        self._classes = {word: classes[frozenset(bundle)] for word, bundle in words.items()}

    @classmethod
    def from_corpus(cls, corpus: Corpus) -> Self:
        facts = corpus.facts()
        if "lexicon" not in facts:
            raise ZooError(
                "The paper's parser needs a lexicon. For a treebank, use parser-treebank."
            )
        features = sorted({feature for bundle in facts["lexicon"].values() for feature in bundle})
        return cls(
            {"features": features, "roles": facts["roles"], "lexicon": dict(facts["lexicon"])}
        )

    def absorb(self, other: Self) -> str | None:
        if any(self.vocabulary[key] != other.vocabulary[key] for key in ("features", "roles")):
            return "their words have other features, or their clauses other roles"
        lexicon = self.vocabulary["lexicon"]
        for word, features in other.vocabulary["lexicon"].items():
            if lexicon.setdefault(word, features) != features:
                return f"they give {word!r} different features"
        self._compile()
        return None

    def add(self, word: str, features: Iterable[str]) -> None:
        features, known = sorted(set(features)), self.vocabulary["features"]
        if self.tokenise(word) != [word] or _SILENCE.fullmatch(word):
            raise ZooError(f"{word!r} is not a single word.")
        if not features or len(self._classes) >= MAX_LEXICON:
            raise ZooError(f"A word needs features, and a lexicon takes {MAX_LEXICON:,} words.")
        for feature in features:
            if feature not in known:
                raise ZooError(f"There is no feature {feature!r}.{did_you_mean(feature, known)}")
        self.vocabulary["lexicon"][word.lower()] = features
        self._compile()

    def features(self, word: str) -> list[str]:
        return self.vocabulary["lexicon"].get(word.lower(), [])

    def class_of(self, word: str) -> int:
        return self._classes.get(word.lower(), EMPTY)

    def is_filler(self, word: str) -> bool:
        """Punctuation is presented as silence."""
        return "interjection" in (self.features(word) or ["interjection"])

    def is_content(self, word: str) -> bool:
        return not _CONTENT.isdisjoint(self.features(word))

    def tokenise(self, text: str) -> list[str]:
        return _TOKEN.findall(text)

    def refusal(self, words: Sequence[str], earlier: int = 0) -> str | None:
        for word in words[: self.max_words - earlier]:
            if word.lower() not in self._classes and not _SILENCE.fullmatch(word):
                return (
                    f"{word[:50]!r} is not in the lexicon.{did_you_mean(word[:50], self._classes)} "
                    "Add it with add_word or `zoo assemble --word`, or use parser-en."
                )
        return super().refusal(words, earlier)

    def timeline(self, rows: Sequence[Row]) -> Timeline:
        classes = [list(map(self.class_of, row["words"])) for row in rows]
        return Timeline.of(classes, [row.get("ticks") for row in rows])

    def encode(self, rows: Sequence[Row]) -> Batch:
        roles = self.vocabulary["roles"]
        return Batch(
            Gold(rows, self.timeline(rows), roles, self.is_filler, self.is_content), self.patterns
        )
