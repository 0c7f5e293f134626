"""The Word level for real text: any word has features of spelling, and perhaps a vector."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple, Self
from unicodedata import normalize

import numpy as np
import torch
from torch import Tensor

from zoo.io.errors import ZooError, at_most, did_you_mean
from zoo.io.text import INVISIBLE
from zoo.model import MAX_UNITS
from zoo.parser.base import ParsingModel
from zoo.parser.interfaces import WordLevel
from zoo.parser.real.chart import HEAD, Chart, gold_links, gold_places
from zoo.parser.real.tokeniser import Tokeniser, learn_conventions
from zoo.parser.real.vectors import SCALE, distil
from zoo.tasks.corpus import Corpus
from zoo.tasks.parsing.scores import Row

DEFAULTS = {"features": 8000, "vectors": None, "vector_size": 128, "like": None}
MAX_LOOKAHEAD = 4
END, UNSEEN = -2, -1  # stand for the words past a text's end, and for those not yet heard
Entry = tuple[np.ndarray, np.ndarray]  # the features of a word, and its vector
_MAX_PIECES, _MAX_TAGS, _MAX_ROLES, _CACHED_WORDS = 4, 128, 500, 50_000
_SAME_SIGNS = str.maketrans("’‘“”–—…", "''\"\"--.", INVISIBLE)
_RUNS = re.compile(r"(.)\1+")


def _plain(word: str) -> str:
    word = word if len(word) <= 40 else word[:20] + word[-20:]
    return word if word.isascii() else normalize("NFC", word).translate(_SAME_SIGNS)


def spelling_features(word: str) -> list[str]:
    """One for each slot, whose letter it bears. The whole word comes first."""
    shape = "".join(
        "9" if c.isdigit() else "X" if c.isupper() else "x" if c.isalpha() else c for c in word[:12]
    )
    low = word.lower()
    # Taking letters apart shows the endings inside a Hangul syllable, and under an accent.
    parts = normalize("NFD", low)
    inner = ("", "", "") if parts == low else (parts[-1:], low[-2:-1], parts[-4:])
    own = [low, _RUNS.sub(r"\1\1", shape)[:6], low[:1], low[:2], low[:3]]
    own += [low[-1:], low[-2:], low[-3:], low[-4:], *inner]
    return [slot + text for slot, text in zip("w^abc1234jkl", own, strict=True)]


class Texts(NamedTuple):
    """A batch of texts. The grid is [words of the longest, texts], flattened."""

    features: Tensor  # [grid, slots]
    vectors: Tensor  # [grid, size]
    width: int  # the number of texts
    owners: np.ndarray  # [words]: the text of each
    ahead: np.ndarray  # [words, 1 + MAX_LOOKAHEAD]: where in the grid it and the next words are


class Batch:
    def __init__(self, texts: Texts, places: np.ndarray, chart: Chart, tags: Tensor) -> None:
        self.texts, self.places, self.chart, self.tags = texts, places, chart, tags


class OpenVocabulary(WordLevel):
    max_words = 5000
    vectors: Tensor

    def __init__(self, vocabulary: dict[str, Any]) -> None:
        super().__init__(vocabulary)
        at_most(_MAX_ROLES, len(vocabulary["roles"]), "roles")
        at_most(MAX_UNITS, vocabulary["vector_size"], "numbers in a word vector")
        self._features = {name: n for n, name in enumerate(vocabulary["features"], 1)}
        self._pieces = {piece: n for n, piece in enumerate(vocabulary["pieces"].split())}
        self._tags = {tag: n for n, tag in enumerate(vocabulary["tags"])}
        self._roles = {tuple(role): n for n, role in enumerate(vocabulary["roles"])}
        # Other data may label its roles otherwise. Those go with the role's commonest label.
        self._roles |= {(role, None): n for (role, _), n in reversed(self._roles.items())}
        self._tokeniser = Tokeniser(vocabulary["conventions"])
        self._entries: dict[str, Entry] = {}
        shape = len(self._pieces), vocabulary["vector_size"]
        self.register_buffer("vectors", torch.zeros(shape, dtype=torch.int8))

    @classmethod
    def from_corpus(cls, corpus: Corpus, settings: Mapping[str, Any]) -> Self:
        own: dict[str, Any] = DEFAULTS | (settings["word_level"] or {})
        for key in own.keys() - DEFAULTS:
            raise ZooError(f"word_level has no setting {key!r}.{did_you_mean(key, DEFAULTS)}")
        if own["like"] is not None:
            return cls._borrowed(str(own["like"]))
        if not (isinstance(own["features"], int) and own["features"] > 0):
            raise ZooError(f"word_level.features must be 1 or more, not {own['features']}.")
        rows = corpus.rows("train")
        features: Counter[str] = Counter()
        for word, count in Counter(chain.from_iterable(rows["words"])).items():
            for feature in spelling_features(_plain(word)):
                features[feature] += count
        tags = Counter(" ".join(chain.from_iterable(rows["tags"])).split())
        clauses = chain.from_iterable(rows["clauses"])
        roles = Counter(
            (own["role"], own["label"]) for clause in clauses for own in clause["roles"]
        )
        pieces, vectors = (
            distil(own["vectors"], own["vector_size"]) if own["vectors"] else ([], None)
        )
        tagged = zip(*(chain.from_iterable(rows[key]) for key in ("words", "tags")), strict=True)
        contractions = corpus.facts().get("contractions", {})
        word_level = cls(
            {
                "features": [
                    name for name, n in features.most_common(own["features"]) if n > 1 and name[1:]
                ],
                "tags": [tag for tag, _ in tags.most_common(_MAX_TAGS)],
                "roles": [list(role) for role, _ in roles.most_common()] or [["AGENT", None]],
                "conventions": learn_conventions(tagged, contractions),
                "pieces": " ".join(pieces),
                "vector_size": own["vector_size"] if pieces else 0,
            }
        )
        if vectors is not None:
            word_level.vectors = vectors
        return word_level

    def extended(self, corpus: Corpus) -> Self:
        """With the corpus's own features, tags and roles after these, and without the vectors."""
        vocabulary, new = dict(self.vocabulary), self.from_corpus(corpus, {"word_level": None})
        for key, known in ("features", self._features), ("tags", self._tags):
            vocabulary[key] = [*known, *(own for own in new.vocabulary[key] if own not in known)]
        roles = [own for own in new.vocabulary["roles"] if (own[0], None) not in self._roles]
        return type(self)(vocabulary | {"roles": vocabulary["roles"] + roles})

    @classmethod
    def _borrowed(cls, name: str) -> Self:
        from zoo import load

        model = load(name)
        if not (isinstance(model, ParsingModel) and isinstance(model.word_level, cls)):
            raise ZooError(f"{name} is no treebank parser, so it has no Word level to lend.")
        return model.word_level

    def absorb(self, other: Self) -> str | None:
        if self.vocabulary == other.vocabulary and self.vectors.equal(other.vectors):
            return None
        return "their Word levels differ. Train it with --model.word_level.like OTHER_MODEL"

    def tokenise(self, text: str) -> list[str]:
        return self._tokeniser(text)

    def _make_entries(self, words: Sequence[str]) -> Iterator[Entry]:
        plain = list(map(_plain, words))
        features = [
            [self._features.get(own, 0) for own in spelling_features(word)] for word in plain
        ]
        vectors = np.zeros((len(words), 0), np.float32)
        if self._pieces:
            pieces = np.array([self._cut_into_pieces(word.lower()) for word in plain])
            present = (pieces >= 0)[:, None].astype(np.float32)
            vectors = (present @ self.vectors[self.tensor(pieces)].numpy(force=True))[:, 0]
            vectors /= SCALE * np.sqrt(present.sum(2).clip(1))
        return zip(np.array(features), vectors, strict=True)

    def _cut_into_pieces(self, word: str) -> list[int]:
        """The longest piece first, as BERT reads. -1 fills the list."""
        ids: list[int] = []
        while word and len(ids) < _MAX_PIECES:
            mark, end = "##" if ids else "", len(word)
            while end and mark + word[:end] not in self._pieces:
                end -= 1
            if end:
                ids.append(self._pieces[mark + word[:end]])
            word = word[end or 1 :]
        return ids + [-1] * (_MAX_PIECES - len(ids))

    def look_up(self, words: Sequence[str]) -> tuple[Tensor, Tensor]:
        """[words, slots], with 0 for an unknown feature, and [words, vector size]."""
        if len(self._entries) > _CACHED_WORDS:
            self._entries = {}
        entries = self._entries  # another thread may start a new one
        if new := [word for word in words if word not in entries]:
            entries.update(zip(new, self._make_entries(new), strict=True))
        features, vectors = zip(*map(entries.__getitem__, words), strict=True)
        return self.tensor(np.array(features)), self.tensor(np.array(vectors))

    def texts(self, sentences: Sequence[Sequence[str]]) -> Texts:
        kinds: dict[str, int] = {}
        ids = [kinds.setdefault(word, len(kinds)) for words in sentences for word in words]
        lengths, count = np.array([len(words) for words in sentences]), len(sentences)
        owners = np.repeat(np.arange(count), lengths)
        steps = np.arange(len(ids)) - (lengths.cumsum() - lengths)[owners]
        steps = steps[:, None] + np.arange(1 + MAX_LOOKAHEAD)
        ahead = np.where(steps < lengths[owners, None], steps * count + owners[:, None], END)
        cells = np.zeros(lengths.max() * count, np.int64)
        cells[ahead[:, 0]] = ids
        grid, (features, vectors) = self.tensor(cells), self.look_up(list(kinds))
        return Texts(
            features.index_select(0, grid), vectors.index_select(0, grid), count, owners, ahead
        )

    def encode(self, rows: Sequence[Row]) -> Batch:
        texts = self.texts([row["words"] for row in rows])
        places = np.array([place for row in rows for place in gold_places(row)])
        heads = places >= HEAD
        chart, start = (
            Chart.empty(places[heads], texts.owners[heads], len(self.vocabulary["roles"])),
            0,
        )
        for row in rows:
            gold_links(row, self._roles, chart.links[start:])
            start += len(row["phrases"])
        kinds: dict[str, int] = {}
        ids = [kinds.setdefault(tag, len(kinds)) for row in rows for tag in row["tags"]]
        tags = np.zeros((len(kinds), len(self._tags)), np.float32)
        for own, kind in zip(tags, kinds, strict=True):
            own[[self._tags[tag] for tag in kind.split() if tag in self._tags]] = 1
        return Batch(texts, places, chart, self.tensor(tags[ids]))
