"""The Analyser's codec: it drives the network, from typed words to their analyses, in NumPy.

The network runs twice for each batch. It reads the words; the codec spells out the likely lemmas
and looks them up in the lexicon; and the network ranks them.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from zoo.mcnam.real.candidates import Candidates, propose
from zoo.mcnam.real.decoding import list_analyses
from zoo.mcnam.real.encoding import Reading, Words, encode_words
from zoo.mcnam.real.evidence import Evidence, gather
from zoo.mcnam.real.lexicon import LemmaShapes, Paradigms
from zoo.mcnam.real.screening import SEVERAL_WORDS, Screen, Screened
from zoo.mcnam.real.vocabulary import Vocabulary
from zoo.runtime.batching import by_length
from zoo.tasks.morphology.results import Word

BATCH_LETTERS = 8192  # a batch's letters, padding included
BATCH_ROOT_UNITS = 2**24  # a batch's words times the lexicon

Read = Callable[[Words[np.ndarray]], Sequence[np.ndarray]]  # runs `AnalyserNetwork.forward`
Rank = Callable[[Evidence[np.ndarray]], Sequence[np.ndarray]]  # runs `AnalyserNetwork.rank`


class AnalyserCodec:
    def __init__(self, entries: Mapping[str, Any]) -> None:
        self.vocabulary = Vocabulary(entries)
        self.shapes, self.paradigms = LemmaShapes(self.vocabulary), Paradigms(self.vocabulary)

    @cached_property
    def screen(self) -> Screen:
        return Screen(self.vocabulary)

    def analyse(
        self,
        forms: Sequence[str],
        read: Read,
        rank: Rank,
        run_all: Callable[..., Iterable[Any]] = map,
    ) -> list[Word]:
        """Returns a result for each form. `run_all` may share the batches among threads."""
        screened = self.screen(forms)
        words = [Word(form, []) for form in forms]

        def analyse_batch(batch: list[int]) -> None:
            found, evidence = self.candidates(screened, batch, read)
            typed, lists = [screened.typed[n] for n in batch], [words[n].analyses for n in batch]
            list_analyses(self.vocabulary, typed, found, rank(evidence), lists)

        list(run_all(analyse_batch, self.batches(screened)))
        for index in screened.phrases:
            word, folded = words[index], screened.folded[index]
            if word.analyses and not self.screen.accounts_for(word.analyses[0], folded):
                word.analyses, word.error = [], SEVERAL_WORDS
        for index, error in screened.errors.items():
            words[index].error = error
        return words

    def batches(self, screened: Screened) -> Iterator[list[int]]:
        """Puts forms of like length together, and leaves out those that cannot be read."""
        lengths = np.fromiter(map(len, screened.folded), np.int64, len(screened.folded))
        most = BATCH_ROOT_UNITS // len(self.vocabulary.roots)
        return by_length((lengths + 2) * (lengths > 0), BATCH_LETTERS, most)

    def candidates(
        self, screened: Screened, batch: list[int], read: Read
    ) -> tuple[Candidates, Evidence[np.ndarray]]:
        folded = [screened.folded[index] for index in batch]
        words = self.encode(folded, map(screened.typed.__getitem__, batch))
        reading = Reading(*read(words))
        found = propose(self.vocabulary, folded, words, reading)
        return found, gather(self.vocabulary, self.shapes, self.paradigms, words, reading, found)

    def encode(self, folded: Sequence[str], typed: Iterable[str]) -> Words[np.ndarray]:
        return encode_words(self.vocabulary, folded, [form.lstrip()[0].isupper() for form in typed])
