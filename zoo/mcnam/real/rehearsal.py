"""Keeps what an Analyser knows while it learns new rows, by rehearsing the rows that it recalls."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np

from zoo.mcnam.real.codec import AnalyserCodec
from zoo.mcnam.real.encoding import Examples, Targets, Words
from zoo.mcnam.real.recall import recall_forms
from zoo.tasks import Rows
from zoo.tasks.morphology.results import Word, bundle_key
from zoo.tasks.morphology.scores import Gold, gold_analyses

MOST_FORMS, MOST_PROBES, PROBE_SHARE = 200_000, 1000, 0.05
BATCH_FORMS = 128


class Rehearsal:
    """Holds the recalled forms. Some are probes, which are not rehearsed and show what is kept."""

    def __init__(
        self, codec: AnalyserCodec, predict: Callable[[list[str]], list[Word]], seed: int
    ) -> None:
        vocabulary, cells = codec.vocabulary, defaultdict(set)
        for (lemma, bundle), form in recall_forms(codec, list(vocabulary.roots)).items():
            cased = form[0].upper() + form[1:] if bundle in vocabulary.capitalised else form
            cells[cased].add((lemma, bundle_key(vocabulary.bundles[bundle])))
        forms = sorted(cells)
        np.random.default_rng(seed).shuffle(forms)

        # The model must agree with a recalled row, which weeds out coincidences of the checksum.
        self._recalled: dict[str, list[tuple[str, frozenset[str]]]] = {}
        self._first: dict[str, tuple[str, frozenset[str]]] = {}
        for word in predict(forms[:MOST_FORMS]):
            listed = [(a.lemma, bundle_key(a.features)) for a in word.analyses]
            fold, wanted = vocabulary.orthography.fold, cells[word.form]
            if agreed := [(lemma, tags) for lemma, tags in listed if (fold(lemma), tags) in wanted]:
                self._recalled[word.form], self._first[word.form] = agreed, listed[0]
        right = [form for form, agreed in self._recalled.items() if agreed[0] == self._first[form]]
        self._probe_forms = set(right[: min(MOST_PROBES, int(PROBE_SHARE * len(right)))])

    def make_way_for(self, rows: Rows, codec: AnalyserCodec) -> None:
        """Forgets the old rows that the new ones correct, and encodes the others.

        A new row replaces the form in its paradigm cell. It also replaces its form's old
        analyses, unless the first of those is among the new rows.
        """
        vocabulary, fold = codec.vocabulary, codec.vocabulary.orthography.fold
        new: Gold = defaultdict(set)
        for form, analyses in gold_analyses(rows).items():
            new[fold(form)] |= {(fold(lemma), tags) for lemma, tags in analyses}
        cleared = set().union(*new.values())
        self.is_taught = np.zeros(1 + len(vocabulary.roots), bool)  # the new rows' lemmas, from 1
        self.is_taught[[1 + vocabulary.roots[lemma] for lemma, _ in cleared]] = True
        self.probes: Gold = {}
        kept: dict[str, list[Any]] = {"form": [], "lemma": [], "features": []}
        for form, recalled in self._recalled.items():
            given, (first_lemma, first_tags) = new.get(fold(form)), self._first[form]
            is_corrected = given is not None and (fold(first_lemma), first_tags) not in given
            for lemma, tags in recalled:
                if is_corrected:
                    cleared.add((fold(lemma), tags))
                elif (fold(lemma), tags) in cleared:
                    continue
                elif form in self._probe_forms and given is None:
                    self.probes.setdefault(form, set()).add((lemma, tags))
                else:
                    for column, cell in zip(kept.values(), (form, lemma, tags), strict=True):
                        column.append(cell)
        for lemma, tags in cleared:
            codec.paradigms.clear(vocabulary.roots[lemma], vocabulary.bundle_numbers[tags])
        self._examples = Examples(vocabulary, kept)
        self._by_length = np.argsort(self._examples.lengths, kind="stable")

    def draw(self, entropy: list[int]) -> tuple[Words[np.ndarray], Targets[np.ndarray]] | None:
        """Draws one batch of old forms of like length, or none if no form was recalled."""
        if not (count := len(self._by_length)):
            return None
        rng, window = np.random.default_rng(entropy), min(count, max(count // 4, BATCH_FORMS))
        places = rng.integers(count) + rng.choice(window, min(window, BATCH_FORMS), replace=False)
        return self._examples[self._by_length[places % count].tolist()]
