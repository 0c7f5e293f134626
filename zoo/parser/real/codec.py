"""The Word level for real text. Any word has features of spelling, and perhaps a vector."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple, Self
from unicodedata import normalize

import numpy as np

from zoo.io.errors import at_most
from zoo.io.text import INVISIBLE
from zoo.parser.codec import WordLevel
from zoo.parser.real.chart import HEAD, Chart, gold_links, gold_places
from zoo.tasks.corpus import Corpus
from zoo.tasks.parsing.scores import Row
from zoo.tasks.parsing.tokeniser import Tokeniser, learn_conventions

FEATURES = 8000  # how many features of spelling are kept by default
MAX_LOOKAHEAD = 4
# In `Texts.ahead`, the first two stand for the words past the end, and for those not yet heard.
END, UNSEEN, FIRST_CELL = range(3)
VECTOR_SCALE = 32  # steps of a vector's stored integers in one standard deviation
Entry = tuple[np.ndarray, np.ndarray]  # the features of some words, and their vectors
_MAX_PIECES, _MAX_TAGS, _MAX_ROLES, _CACHED_WORDS = 4, 128, 500, 50_000
_SAME_SIGNS = str.maketrans("’‘“”–—…", "''\"\"--.", INVISIBLE)
_RUNS = re.compile(r"(.)\1+")


def _plain(word: str) -> str:
    word = word if len(word) <= 40 else word[:20] + word[-20:]
    return word if word.isascii() else normalize("NFC", word).translate(_SAME_SIGNS)


def spelling_features(word: str) -> list[str]:
    """Returns a feature for each slot, marked with the slot's letter. The whole word is first."""
    shape = "".join(
        "9" if c.isdigit() else "X" if c.isupper() else "x" if c.isalpha() else c for c in word[:12]
    )
    low = word.lower()
    # Taking letters apart shows the endings inside a Hangul syllable, and under an accent.
    parts = normalize("NFD", low)
    inner = ("", "", "") if parts == low else (parts[-1:], low[-2:-1], parts[-4:])
    texts = [low, _short_shape(shape), low[:1], low[:2], low[:3]]
    texts += [low[-1:], low[-2:], low[-3:], low[-4:], *inner]
    return [slot + text for slot, text in zip("w^abc1234jkl", texts, strict=True)]


@lru_cache(4096)
def _short_shape(shape: str) -> str:
    return _RUNS.sub(r"\1\1", shape)[:6]


class Texts(NamedTuple):
    """A batch of texts, laid side by side in a grid."""

    features: np.ndarray  # [distinct words, slots], with 0 for an unknown feature
    vectors: np.ndarray  # [distinct words, vector size]
    grid: np.ndarray  # [words of the longest, texts]: indexes the distinct words
    ahead: np.ndarray  # [words, 1 + MAX_LOOKAHEAD]: the cells of each word and of the next ones
    owners: np.ndarray  # [words]: the text of each

    @property
    def inputs(self) -> tuple[np.ndarray, ...]:
        """The arguments of a network's `forward`."""
        return self[:4]


class Batch(NamedTuple):
    texts: Texts
    places: np.ndarray  # [words]
    chart: Chart
    tags: np.ndarray  # [words, tags]


@lru_cache(64)
def ahead_of_last_words(count: int, is_ended: bool) -> np.ndarray:
    """Returns `Texts.ahead` for the last words of one text."""
    steps = np.arange(count)[:, None] + np.arange(1 + MAX_LOOKAHEAD)
    return np.where(steps < count, FIRST_CELL + steps, END if is_ended else UNSEEN)


def learn_vocabulary(corpus: Corpus, most_features: int = FEATURES) -> dict[str, Any]:
    """Returns the vocabulary of a corpus's training rows, without word vectors."""
    rows = corpus.rows("train")
    words, tagged = (list(chain.from_iterable(rows[column])) for column in ("words", "tags"))
    features: Counter[str] = Counter()
    for word, count in Counter(words).items():
        for feature in spelling_features(_plain(word)):
            features[feature] += count
    tags, clauses = Counter(" ".join(tagged).split()), chain.from_iterable(rows["clauses"])
    roles = Counter((role["role"], role["label"]) for clause in clauses for role in clause["roles"])
    return {
        "features": [name for name, n in features.most_common(most_features) if n > 1 and name[1:]],
        "tags": [tag for tag, _ in tags.most_common(_MAX_TAGS)],
        "roles": [list(role) for role, _ in roles.most_common()] or [["AGENT", None]],
        "conventions": learn_conventions(
            zip(words, tagged, strict=True), corpus.facts().get("contractions", {})
        ),
        "pieces": "",
        "vector_size": 0,
    }


class OpenVocabulary(WordLevel):
    max_words = 5000

    def __init__(self, vocabulary: dict[str, Any]) -> None:
        super().__init__(vocabulary)
        at_most(_MAX_ROLES, len(vocabulary["roles"]), "roles")
        self._features = {name: n for n, name in enumerate(vocabulary["features"], 1)}
        self._pieces = {piece: n for n, piece in enumerate(vocabulary["pieces"].split())}
        self._tags = {tag: n for n, tag in enumerate(vocabulary["tags"])}
        self._roles = {tuple(role): n for n, role in enumerate(vocabulary["roles"])}
        # Other data may label its roles otherwise. Those go with the role's commonest label.
        self._roles |= {(role, None): n for (role, _), n in reversed(self._roles.items())}
        self._tokeniser = Tokeniser(vocabulary["conventions"])
        self._entries: dict[str, Entry] = {}
        self.tables["vectors"] = np.zeros((len(self._pieces), vocabulary["vector_size"]), np.int8)

    def extended(self, corpus: Corpus) -> Self:
        """Returns a Word level that has the corpus's new features, tags and roles after these."""
        vocabulary, new = dict(self.vocabulary), learn_vocabulary(corpus)
        for key, known in ("features", self._features), ("tags", self._tags):
            vocabulary[key] = [*known, *(name for name in new[key] if name not in known)]
        conventions = vocabulary["conventions"]
        spaced = sorted({*conventions.get("spaced", ()), *new["conventions"]["spaced"]})
        vocabulary["conventions"] = conventions | {"spaced": spaced}
        roles = [role for role in new["roles"] if (role[0], None) not in self._roles]
        word_level = type(self)(vocabulary | {"roles": vocabulary["roles"] + roles})
        word_level.tables = self.tables
        return word_level

    def absorb(self, other: Self) -> str | None:
        if self.vocabulary == other.vocabulary and np.array_equal(
            self.tables["vectors"], other.tables["vectors"]
        ):
            return None
        return "their Word levels differ. Train it with --model.word_level.like OTHER_MODEL"

    def tokenise(self, text: str) -> list[str]:
        return self._tokeniser(text)

    def _make_entries(self, words: Sequence[str]) -> Iterator[Entry]:
        plain, number = list(map(_plain, words)), self._features.get
        features = [number(name, 0) for word in plain for name in spelling_features(word)]
        vectors = np.zeros((len(words), 0), np.float32)
        if self._pieces:
            pieces = np.array([self._cut_into_pieces(word.lower()) for word in plain])
            present = (pieces >= 0)[:, None].astype(np.float32)
            vectors = (present @ self.tables["vectors"][pieces])[:, 0]
            vectors /= VECTOR_SCALE * np.sqrt(present.sum(2).clip(1))
        return zip(np.array(features).reshape(len(words), 1, -1), vectors[:, None], strict=True)

    def _cut_into_pieces(self, word: str) -> list[int]:
        """Cuts off the longest piece first, as BERT does. The list is filled up with -1."""
        ids: list[int] = []
        while word and len(ids) < _MAX_PIECES:
            mark, end = "##" if ids else "", len(word)
            while end and mark + word[:end] not in self._pieces:
                end -= 1
            if end:
                ids.append(self._pieces[mark + word[:end]])
            word = word[end or 1 :]
        return ids + [-1] * (_MAX_PIECES - len(ids))

    def look_up(self, words: Sequence[str]) -> Entry:
        """Returns the words' features, [words, slots], and their vectors, [words, vector size]."""
        if len(self._entries) > _CACHED_WORDS:
            self._entries = {}
        entries = self._entries  # another thread may start a new one
        if new := [word for word in words if word not in entries]:
            entries.update(zip(new, self._make_entries(new), strict=True))
        if len(words) == 1:  # as for a stream, which need not wait for a copy
            return entries[words[0]]
        features, vectors = zip(*map(entries.__getitem__, words), strict=True)
        return np.concatenate(features), np.concatenate(vectors)

    def texts(self, sentences: Sequence[Sequence[str]]) -> Texts:
        distinct: dict[str, int] = {}
        ids = [distinct.setdefault(word, len(distinct)) for words in sentences for word in words]
        lengths, count = np.array([len(words) for words in sentences]), len(sentences)
        owners = np.repeat(np.arange(count), lengths)
        steps = np.arange(len(ids)) - (lengths.cumsum() - lengths)[owners]
        grid = np.zeros((lengths.max(), count), np.int64)
        grid[steps, owners] = ids
        steps = steps[:, None] + np.arange(1 + MAX_LOOKAHEAD)
        cells = FIRST_CELL + steps * count + owners[:, None]
        ahead = np.where(steps < lengths[owners, None], cells, END)
        return Texts(*self.look_up(list(distinct)), grid, ahead, owners)

    def encode(self, rows: Sequence[Row]) -> Batch:
        texts = self.texts([row["words"] for row in rows])
        places = np.array([place for row in rows for place in gold_places(row)])
        is_head, start = places >= HEAD, 0
        chart = Chart.empty(places[is_head], texts.owners[is_head], len(self.vocabulary["roles"]))
        for row in rows:
            gold_links(row, self._roles, chart.links[start:])
            start += len(row["phrases"])
        distinct: dict[str, int] = {}
        ids = [distinct.setdefault(tagged, len(distinct)) for row in rows for tagged in row["tags"]]
        tags = np.zeros((len(distinct), len(self._tags)), np.float32)
        for targets, tagged in zip(tags, distinct, strict=True):
            targets[[self._tags[tag] for tag in tagged.split() if tag in self._tags]] = 1
        return Batch(texts, places, chart, tags[ids])
