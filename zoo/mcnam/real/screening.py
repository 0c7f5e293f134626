"""Finds the word in what a user typed, and says so when the text is not one word."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from zoo.mcnam.real.encoding import encode_words
from zoo.mcnam.real.orthography import APOSTROPHES
from zoo.mcnam.real.scripts import DROP
from zoo.mcnam.real.vocabulary import UNKNOWN, Vocabulary
from zoo.mcnam.typed_words import is_mark, is_punctuation
from zoo.tasks.morphology.results import Analysis

JOINERS = APOSTROPHES + "-\u2010\u2011\u05be\u05f3\u05f4\xb7"  # punctuation inside one word
USUAL = 0.01  # what this share of the known lemmas has, a new lemma may have too
SEVERAL_WORDS = "it is several words, unlike any form in training; give one word at a time"
_COLUMN_BREAK = re.compile("[\t\n\r]")


class Screened(NamedTuple):
    typed: list[str]  # each form without stray marks and punctuation
    folded: list[str]  # the same as the network reads it, and empty if it cannot
    errors: dict[int, str]
    phrases: list[int]  # the forms with more words than a new lemma may have


class Screen:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary, lemmas = vocabulary, vocabulary.roots
        punctuation = "".join(filter(is_punctuation, vocabulary.letters))
        self._separators = set(punctuation).difference(JOINERS)
        self._is_punctuation, self._is_separator = np.zeros((2, vocabulary.symbol_count), bool)
        self._is_punctuation[vocabulary.symbols(punctuation)] = True
        self._is_separator[vocabulary.symbols("".join(self._separators))] = True

        starts, ends = (Counter(lemma[edge] for lemma in lemmas if lemma) for edge in (0, -1))
        for script, support in zip(vocabulary.scripts, vocabulary.support.tolist(), strict=True):
            starts[script.form_start[:1]] += support
            ends[script.form_end[-1:]] += support
        self._usual_starts, self._usual_ends = (
            {mark for mark in punctuation if counts[mark] >= USUAL * len(lemmas)}
            for counts in (starts, ends)
        )
        breaks = sorted(map(self._breaks, lemmas), reverse=True)
        self._lemma_breaks = breaks[int(USUAL * len(breaks))]
        self._affix_breaks = max(self._breaks(a + c) for a, _, c, _ in vocabulary.scripts)

    def _breaks(self, text: str) -> int:
        return sum(map(text.count, self._separators))

    def __call__(self, forms: Sequence[str]) -> Screened:
        vocabulary, typed, errors = self._vocabulary, list(forms), {}
        folded = vocabulary.orthography.fold_all(forms)
        # Few words need a closer look, and arrays find them quickly.
        ends = np.fromiter(map(len, folded), np.int64, len(folded)).cumsum()
        symbols = vocabulary.symbols("".join(folded))
        is_odd = symbols == UNKNOWN
        if len(symbols):
            edges = np.concatenate([ends - 1, ends]) % len(symbols)
            is_odd[edges] |= self._is_punctuation[symbols[edges]]
        odd = set(ends.searchsorted(np.flatnonzero(is_odd), "right").tolist())
        if _COLUMN_BREAK.search("".join(forms)):
            odd.update(index for index, form in enumerate(forms) if _COLUMN_BREAK.search(form))
        for index in odd:
            typed[index] = self.clean(forms[index])
            text = vocabulary.orthography.fold(typed[index])
            if error := self._fault(forms[index], text):
                errors[index] = error
            folded[index] = text if not error and vocabulary.resembles(text) else ""
        separated = ends.searchsorted(np.flatnonzero(self._is_separator[symbols]), "right")
        phrases = np.flatnonzero(np.bincount(separated) > self._lemma_breaks).tolist()
        return Screened(typed, folded, errors, phrases)

    def clean(self, form: str) -> str:
        """Drops combining marks that training never saw, and stray punctuation at the edges."""
        letters, text = self._vocabulary.letters, self._vocabulary.orthography.tidy(form)
        text = "".join(letter for letter in text if letter in letters or not is_mark(letter))
        while text:
            is_start_stray = is_punctuation(text[0]) and text[0] not in self._usual_starts
            is_end_stray = is_punctuation(text[-1]) and text[-1] not in self._usual_ends
            if not (is_start_stray or is_end_stray) or self._has_known_lemma(text):
                break
            text = text[1:] if is_start_stray else text[:-1]
        return text

    def _has_known_lemma(self, text: str) -> bool:
        """Tells whether a script spells a known lemma from the text, as "etc." from "etc."."""
        vocabulary, folded = self._vocabulary, [self._vocabulary.orthography.fold(text)]
        if not vocabulary.letters.issuperset(folded[0]):
            return False
        fits = encode_words(vocabulary, folded, [False]).fit_script.tolist()
        scripts = [fit for fit in fits if DROP not in "".join(vocabulary.scripts[fit])]
        lemmas = vocabulary.spell(folded, [0] * len(scripts), scripts)
        return not vocabulary.roots.keys().isdisjoint(lemmas)

    def _fault(self, form: str, folded: str) -> str | None:
        if _COLUMN_BREAK.search(form.strip()):
            return "it has several columns or lines; give one word at a time"
        if not self._vocabulary.resembles(folded):
            return None
        for letter in folded:
            if is_punctuation(letter) and letter not in {*JOINERS, *self._vocabulary.letters}:
                return SEVERAL_WORDS if letter == " " else f"no word in training had {letter!r}"
        return None if all(map(self._vocabulary.resembles, folded.split())) else SEVERAL_WORDS

    def accounts_for(self, analysis: Analysis, folded: str) -> bool:
        """Tells whether the lemma and the language's affixes can hold all the words of a phrase."""
        if not analysis.known_lemma:
            return self._breaks(analysis.lemma) <= self._lemma_breaks
        return self._breaks(folded) <= self._breaks(analysis.lemma) + self._affix_breaks
