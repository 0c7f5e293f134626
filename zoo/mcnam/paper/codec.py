"""Turns the words of generated languages into arrays, and output units into analyses."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from math import prod
from typing import Any, Generic, NamedTuple, TypeVar
from unicodedata import normalize

import numpy as np

from zoo.io.errors import ZooError, at_most
from zoo.mcnam.typed_words import is_mark, is_punctuation, without_edges
from zoo.runtime.batching import by_length
from zoo.tasks import Rows, select_rows
from zoo.tasks.morphology.results import LEAST_PROBABILITY, Analysis, Word

BOUNDARY = 0  # the phone without features that starts each word; it also pads
MAX_TASKS, MAX_ANALYSES = 20, 2**22
BATCH_PHONES, BATCH_ANALYSES = 32_768, 2**24

Array = TypeVar("Array")


class Words(NamedTuple, Generic[Array]):
    """B words for each of P networks."""

    phones: Array  # [P, T, B], each word after a boundary
    lengths: Array  # [P, B]
    answers: Array  # [P, B, tasks]


def build_vocabulary(rows: Rows, phones: Mapping[str, Sequence[int]]) -> dict[str, Any]:
    """Lists each language's answers to each task: the roots, then each inflection's tags."""
    answers = defaultdict(list)
    for language, lemma, tags in zip(
        rows["language"], rows["lemma"], rows["features"], strict=True
    ):
        answers[language].append((lemma, *tags))
    languages = {
        name: [sorted(set(task)) for task in zip(*words, strict=True)]
        for name, words in answers.items()
    }
    return {"phones": dict(phones), "languages": languages}


class PaperCodec:
    """The phones of a stack's languages, and each language's roots and inflections."""

    def __init__(self, entries: Mapping[str, Any], languages: Sequence[str | None]) -> None:
        """`languages` has each network's language, with None for the first."""
        self._languages = [name or next(iter(entries["languages"])) for name in languages]
        for name in set(self._languages) - entries["languages"].keys():
            raise ZooError(f"The data has no language {name!r}.")
        self._answers = {name: entries["languages"][name] for name in self._languages}
        self.language = self._languages[0]
        self.answers: list[list[str]] = self._answers[self.language]
        self.sizes = list(map(len, self.answers))
        at_most(MAX_TASKS, len(self.sizes), "tasks")
        at_most(MAX_ANALYSES, prod(self.sizes), "combinations of a root and tags")
        if any(list(map(len, tasks)) != self.sizes for tasks in self._answers.values()):
            raise ZooError("The languages of a stack need equal numbers of roots and tags.")
        self.tasks = ["root", *(f"inflection-{n}" for n in range(1, len(self.sizes)))]
        self.numbers = {phone: number for number, phone in enumerate(entries["phones"], 1)}
        features = np.array(list(entries["phones"].values()), np.float32)
        self.features = np.pad(features, ((1, 0), (0, 0)))  # [1 + phones, features]
        longest_first = sorted(self.numbers, key=len, reverse=True)
        self._phone = re.compile("|".join([*map(re.escape, longest_first), "."]), re.DOTALL)
        self._letters = set(normalize("NFD", "".join(self.numbers)))

    def task_of_each_answer(self) -> list[str]:
        return np.repeat(self.tasks, self.sizes).tolist()

    def first_language(self, rows: Rows) -> Rows:
        """Returns the rows of the first network's language."""
        if "language" not in rows:
            return rows
        kept = [row for row, name in enumerate(rows["language"]) if name == self.language]
        if rows["language"] and not kept:
            rule, _, seed = self.language.partition("/")
            raise ZooError(
                f"This model learned the language {self.language}; the data lacks it. That is the "
                f"language of --data.rules {rule} --data.seed {seed}."
            )
        return select_rows(rows, kept)

    def parse(self, form: str) -> list[str]:
        """Returns the phones of a typed word, or none if it holds something else."""
        if phones := self._split(form.strip()):
            return phones
        text = "".join(c for c in normalize("NFD", form) if c in self._letters or not is_mark(c))
        text = without_edges(text, lambda c: is_punctuation(c) and c not in self._letters)
        return self._split(text) or self._split(text.lower())

    def _split(self, form: str) -> list[str]:
        phones = self._phone.findall(normalize("NFC", form))
        return phones if all(phone in self.numbers for phone in phones) else []

    def encode_phones(self, words: Sequence[Sequence[str]]) -> tuple[np.ndarray, np.ndarray]:
        """Returns the words' phones [T, B] and lengths [B], each with its boundary."""
        lengths = np.fromiter(map(len, words), np.int64, len(words))
        phones = np.full((lengths.max() + 1, len(words)), BOUNDARY)
        numbers = [self.numbers[phone] for word in words for phone in word]
        phones[1:].T[np.arange(lengths.max()) < lengths[:, None]] = numbers
        return phones, lengths + 1

    def encode(self, rows: Rows) -> Words[np.ndarray]:
        """Gives each network the rows of its language."""
        places, answers = defaultdict(list), np.zeros((len(rows["form"]), len(self.sizes)), int)
        for place, language in enumerate(rows["language"]):
            places[language].append(place)
            if tasks := self._answers.get(language):
                wanted = rows["lemma"][place], *rows["features"][place]
                answers[place] = list(map(list.index, tasks, wanted))
        if len({len(places[language]) for language in self._languages}) > 1:
            raise ZooError("The languages of a stack need equal numbers of words.")
        index = np.array([places[language] for language in self._languages], int)  # [P, B]
        phones, lengths = self.encode_phones(rows["phones"])
        phones = phones[: lengths[index].max(), index].swapaxes(0, 1).copy()
        return Words(phones, lengths[index], answers[index])

    def analyse(
        self, forms: Sequence[str], run: Callable[[np.ndarray, np.ndarray], Sequence[np.ndarray]]
    ) -> list[Word]:
        """`run` takes phones and lengths, and gives each task's probabilities, [B, answers]."""
        words, phones = [Word(form, []) for form in forms], list(map(self.parse, forms))
        room, most = BATCH_PHONES // len(self._languages), BATCH_ANALYSES // prod(self.sizes)
        for batch in by_length(list(map(len, phones)), room, most):
            joint, *tasks = run(*self.encode_phones([phones[index] for index in batch]))
            for task in tasks:
                joint = (joint[:, :, None] * task[:, None]).reshape(len(batch), -1)
            least = joint.max(1, keepdims=True).clip(max=LEAST_PROBABILITY)
            word, cell = np.nonzero(joint >= least)
            probability = joint[word, cell].astype(float)
            order = np.argsort(-probability, kind="stable")
            choices = np.stack(np.unravel_index(cell[order], self.sizes), 1)
            columns = word[order].tolist(), choices.tolist(), probability[order].round(4).tolist()
            for index, choice, chance in zip(*columns, strict=True):
                names = tuple(map(list.__getitem__, self.answers, choice))
                words[batch[index]].analyses.append(Analysis(names[0], names[1:], chance, True))
        return words
