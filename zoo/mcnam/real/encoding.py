"""Turns words into the network's input, and rows into its targets."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from zoo.mcnam.real.vocabulary import CAPITAL_START, END, NO_SCRIPT, PADDING, START, Vocabulary
from zoo.tasks import Rows
from zoo.tasks.morphology.results import bundle_key

Array = TypeVar("Array")  # NumPy's in the codec, and torch's in the network


class Words(NamedTuple, Generic[Array]):
    """A batch of B words, with the N fits between a word and an edit script."""

    symbols: Array  # [T, B], each word between two boundary symbols
    lengths: Array  # [B], boundaries included
    fit_word: Array  # [N]
    fit_script: Array  # [N]


class Targets(NamedTuple, Generic[Array]):
    roots: Array  # [B], -1 for a lemma outside the vocabulary
    bundles: Array  # [B, bundles], 1 for each right bundle
    right_fits: Array  # [N], whether the script spells the lemma


class Reading(NamedTuple, Generic[Array]):
    """What the network makes of B words, before any lemma is chosen."""

    fit_probability: Array  # [N]
    root_probability: Array  # [B, roots]
    familiarity: Array  # [B], the net input of the most active root unit
    tag_logits: Array  # [dimensions, 1 + tags of a dimension, B]; the first is for having none
    is_new_bundle: Array  # [B], whether the best tags make a bundle that training never saw
    fit_states: Array  # [N, script units]
    fit_scripts: Array  # [N, script units]
    bundle_context: Array  # [B, bundle units]


def encode_words(
    vocabulary: Vocabulary, folded: Sequence[str], capitalised: Sequence[bool] | np.ndarray
) -> Words[np.ndarray]:
    lengths = np.fromiter(map(len, folded), np.int64, len(folded))
    symbols = np.full((lengths.max() + 2, len(folded)), PADDING)
    letters = symbols[1:-1]
    letters.T[np.arange(len(letters)) < lengths[:, None]] = vocabulary.symbols("".join(folded))
    fits = vocabulary.match(letters, lengths)
    symbols[0] = np.where(capitalised, CAPITAL_START, START)
    symbols[lengths + 1, np.arange(len(folded))] = END
    return Words(symbols, lengths + 2, *fits)


class Examples:
    """Encoded rows. An example is a form with one lemma and all the bundles that they have."""

    def __init__(self, vocabulary: Vocabulary, rows: Rows) -> None:
        self._vocabulary = vocabulary
        fold_all = vocabulary.orthography.fold_all
        bundles: dict[tuple[str, str], list[int]] = defaultdict(list)
        lemmas = fold_all(rows["lemma"])
        for form, lemma, tags in zip(rows["form"], lemmas, rows["features"], strict=True):
            number = vocabulary.bundle_numbers.get(bundle_key(tags))
            bundles[form, lemma] += [] if number is None else [number]
        self._forms = fold_all([form for form, _ in bundles])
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
            _, _, word, script = encode_words(self._vocabulary, forms, [False])
            needed = np.array([len(b) - len(a) for a, b in zip(forms, wanted, strict=True)])
            possible = (growth[script] == needed[word]) & (script != NO_SCRIPT)
            fits = word[possible].tolist(), script[possible].tolist()
            for w, s, lemma in zip(*fits, self._vocabulary.spell(forms, *fits), strict=True):
                if lemma == wanted[w]:
                    right[start + w].append(s)
        return right

    def __len__(self) -> int:
        return len(self._forms)

    def __getitem__(self, indices: Sequence[int]) -> tuple[Words[np.ndarray], Targets[np.ndarray]]:
        forms = [self._forms[index] for index in indices]
        words = encode_words(self._vocabulary, forms, self._capitalised[indices])
        bundles = _flags([self._bundles[i] for i in indices], len(self._vocabulary.bundles))
        right = _flags([self._right_scripts[i] for i in indices], len(self._vocabulary.scripts))
        right_fits = right[words.fit_word, words.fit_script]
        return words, Targets(self._roots[indices], bundles.astype(np.float32), right_fits)


def _flags(numbers: Sequence[Sequence[int]], size: int) -> np.ndarray:
    flags = np.zeros((len(numbers), size), bool)
    flags.put([row * size + number for row, ones in enumerate(numbers) for number in ones], True)
    return flags
