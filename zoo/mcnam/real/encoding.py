"""Turns words into the network's input, and rows into its targets."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from zoo.io.errors import ZooError
from zoo.mcnam.echoes import echoes
from zoo.mcnam.real.vocabulary import (
    CAPITAL_START,
    END,
    FIRST_LETTER,
    NO_SCRIPT,
    PADDING,
    START,
    Vocabulary,
)
from zoo.tasks import Rows
from zoo.tasks.morphology.results import MAX_WORD_LENGTH, bundle_key


class Words(NamedTuple):
    """A batch of B words, with the N fits between a word and an edit script."""

    symbols: Tensor  # [T, B], each word between two boundary symbols
    echoes: Tensor  # [T, B, ECHO_REACH]
    lengths: Tensor  # [B], boundaries included
    fit_word: Tensor  # [N]
    fit_script: Tensor  # [N]

    def checksums(self) -> Tensor:
        """[B], 2 or more, and the same whatever the word's capitalisation and its batch."""
        weights = self.symbols.new_tensor(
            [pow(7919, n, 32749) for n in range(1, len(self.symbols))]
        )
        return ((self.symbols[1:] * weights[:, None]).sum(0) % 32749 + 2).short()


def encode_words(
    vocabulary: Vocabulary, folded: Sequence[str], capitalised: Sequence[bool] | np.ndarray
) -> Words:
    lengths = np.fromiter(map(len, folded), np.int64, len(folded))
    symbols = np.full((lengths.max() + 2, len(folded)), PADDING)
    letters = symbols[1:-1]
    letters.T[np.arange(len(letters)) < lengths[:, None]] = vocabulary.symbols("".join(folded))
    fits = vocabulary.match(letters, lengths)
    symbols[0] = np.where(capitalised, CAPITAL_START, START)
    symbols[lengths + 1, np.arange(len(folded))] = END
    words, *rest = map(torch.from_numpy, (symbols, lengths + 2, *fits))
    return Words(words, echoes(words, FIRST_LETTER), *rest)


class Targets(NamedTuple):
    roots: Tensor  # [B], -1 for a lemma outside the vocabulary
    bundles: Tensor  # [B, bundles], 1 for each right bundle
    right_fits: Tensor  # [N], whether the script spells the lemma


class Examples:
    """Encoded rows. An example is a form with one lemma and all the bundles that they have."""

    def __init__(self, vocabulary: Vocabulary, rows: Rows) -> None:
        self._vocabulary = vocabulary
        fold = vocabulary.orthography.fold
        bundles: dict[tuple[str, str], list[int]] = defaultdict(list)
        for form, lemma, tags in zip(rows["form"], rows["lemma"], rows["features"], strict=True):
            if len(form) > MAX_WORD_LENGTH:
                raise ZooError(f"The form {form[:40]!r}... is over {MAX_WORD_LENGTH} characters.")
            number = vocabulary.bundle_numbers.get(bundle_key(tags))
            bundles[form, fold(lemma)] += [] if number is None else [number]
        self._forms = [fold(form) for form, _ in bundles]
        self._capitalised = np.array([form[:1].isupper() for form, _ in bundles])
        self._roots = np.array([vocabulary.roots.get(lemma, -1) for _, lemma in bundles])
        self._bundles = list(bundles.values())
        self._right_scripts = self._find_right_scripts([lemma for _, lemma in bundles])
        self.lengths = np.array([len(form) for form in self._forms])

    def _find_right_scripts(self, lemmas: Sequence[str]) -> list[list[int]]:
        scripts = self._vocabulary.scripts
        growth = np.array([len(b) + len(d) - len(a) - len(c) for a, b, c, d in scripts])
        right: list[list[int]] = [[] for _ in lemmas]
        for start in range(0, len(lemmas), 4096):
            forms, wanted = self._forms[start : start + 4096], lemmas[start : start + 4096]
            words = encode_words(self._vocabulary, forms, [False])
            word, script = words.fit_word.numpy(), words.fit_script.numpy()
            needed = np.array([len(b) - len(a) for a, b in zip(forms, wanted, strict=True)])
            possible = (growth[script] == needed[word]) & (script != NO_SCRIPT)
            fits = word[possible].tolist(), script[possible].tolist()
            for w, s, lemma in zip(*fits, self._vocabulary.spell(forms, *fits), strict=True):
                if lemma == wanted[w]:
                    right[start + w].append(s)
        return right

    def __len__(self) -> int:
        return len(self._forms)

    def __getitem__(self, indices: Sequence[int]) -> tuple[Words, Targets]:
        forms = [self._forms[index] for index in indices]
        words = encode_words(self._vocabulary, forms, self._capitalised[indices])
        bundles = _flags([self._bundles[i] for i in indices], len(self._vocabulary.bundles))
        right = _flags([self._right_scripts[i] for i in indices], len(self._vocabulary.scripts))
        roots = torch.from_numpy(self._roots[indices])
        return words, Targets(roots, bundles.float(), right[words.fit_word, words.fit_script])


def _flags(numbers: Sequence[Sequence[int]], size: int) -> Tensor:
    flags = np.zeros((len(numbers), size), bool)
    flags.put([row * size + number for row, own in enumerate(numbers) for number in own], True)
    return torch.from_numpy(flags)
