"""The phones of a stack's languages, each language's roots and inflections, and their encoding."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from math import prod
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
import torch
from torch import Tensor

from zoo.io.errors import ZooError, at_most
from zoo.mcnam.wiring import ROOT
from zoo.tasks import Rows

BOUNDARY = 0  # the phone without features that starts each word; it also pads
MAX_TASKS, MAX_ANALYSES = 20, 2**22


def build_vocabulary(rows: Rows, phones: Mapping[str, Sequence[int]]) -> dict[str, Any]:
    """For each language, the answers to each task: the roots, then each inflection's tags."""
    answers = defaultdict(list)
    for language, lemma, tags in zip(
        rows["language"], rows["lemma"], rows["features"], strict=True
    ):
        answers[language].append((lemma, *tags))
    languages = {
        name: [sorted(set(task)) for task in zip(*own, strict=True)]
        for name, own in answers.items()
    }
    return {"phones": dict(phones), "languages": languages}


class Words(NamedTuple):
    """B words for each network."""

    phones: Tensor  # [P, T, B], each word after a boundary
    lengths: Tensor  # [P, B]
    answers: Tensor  # [P, B, tasks]


class Vocabulary:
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
        if any(list(map(len, own)) != self.sizes for own in self._answers.values()):
            raise ZooError("The languages of a stack need equal numbers of roots and tags.")
        self.tasks = [ROOT, *(f"inflection-{n}" for n in range(1, len(self.sizes)))]
        self.numbers = {phone: number for number, phone in enumerate(entries["phones"], 1)}
        self.features = torch.tensor(list(entries["phones"].values()), dtype=torch.float32)
        self.features = torch.nn.functional.pad(self.features, (0, 0, 1, 0))
        longest_first = sorted(self.numbers, key=len, reverse=True)
        self._phone = re.compile("|".join([*map(re.escape, longest_first), "."]))

    def task_of_each_answer(self) -> list[str]:
        return [task for task, own in zip(self.tasks, self.answers, strict=True) for _ in own]

    def parse(self, form: str) -> list[str]:
        """The phones of a typed word, or none if it holds something else."""
        form = normalize("NFC", form.strip())
        for spelling in (form, form.lower()):
            phones = self._phone.findall(spelling)
            if all(phone in self.numbers for phone in phones):
                return phones
        return []

    def encode_phones(self, words: Sequence[Sequence[str]]) -> tuple[Tensor, Tensor]:
        """[T, B] and [B]"""
        lengths = np.fromiter(map(len, words), np.int64, len(words))
        phones = np.full((lengths.max() + 1, len(words)), BOUNDARY)
        numbers = [self.numbers[phone] for word in words for phone in word]
        phones[1:].T[np.arange(lengths.max()) < lengths[:, None]] = numbers
        return torch.from_numpy(phones), torch.from_numpy(lengths + 1)

    def encode(self, rows: Rows) -> Words:
        """Each network's own rows."""
        places, answers = defaultdict(list), []
        for place, language in enumerate(rows["language"]):
            places[language].append(place)
            own = zip(
                self._answers.get(language, [[]] * len(self.sizes)),
                (rows["lemma"][place], *rows["features"][place]),
                strict=False,
            )
            answers.append([task.index(answer) if task else 0 for task, answer in own])
        if len({len(places[language]) for language in self._languages}) > 1:
            raise ZooError("The languages of a stack need equal numbers of words.")
        index = torch.tensor([places[language] for language in self._languages])  # [P, B]
        phones, lengths = self.encode_phones(rows["phones"])
        own_lengths = lengths[index]
        phones = phones[: int(own_lengths.max()), index].transpose(0, 1).contiguous()
        return Words(phones, own_lengths, torch.tensor(answers)[index])


class WholeEpoch:
    """A training set of one batch: a step holds every word of every network."""

    def __init__(self, words: Words) -> None:
        self._words = words

    def __len__(self) -> int:
        return 1

    def __getitem__(self, indices: Sequence[int]) -> Words:
        return self._words
