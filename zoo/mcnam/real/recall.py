"""Recalls the rows that a model was trained on, from the checksum in each paradigm cell."""

from collections.abc import Sequence
from itertools import islice
from unicodedata import normalize

import numpy as np

from zoo.mcnam.real.codec import AnalyserCodec
from zoo.mcnam.real.lexicon import checksums
from zoo.mcnam.real.scripts import DROP, Matcher, Script, Speller
from zoo.mcnam.real.vocabulary import END, PADDING

MOST_PAIRS = 20_000_000  # of a lemma and a script; past this, the rarest scripts are not tried
LEMMAS_AT_ONCE = 64
SAMPLE_ROOTS, SAMPLE_FORMS, TRIED_ROOTS = 6, 5, 60


def recall_forms(codec: AnalyserCodec, lemmas: Sequence[str]) -> dict[tuple[str, int], str]:
    """Returns the form of each (folded lemma, bundle) cell that it can find.

    It runs the scripts backwards from each lemma, and keeps the commonest script's form among
    those that have the cell's checksum. Rarely, that is a coincidence.
    """
    vocabulary, found = codec.vocabulary, dict[tuple[str, int], str]()
    order = np.argsort(-vocabulary.support, kind="stable")[: MOST_PAIRS // len(lemmas)]
    scripts = [Script(b, a, d, c) for a, b, c, d in map(vocabulary.scripts.__getitem__, order)]
    scripts = [script for script in scripts if DROP not in "".join(script)] or vocabulary.scripts[
        :1
    ]
    numbers = {letter: n for n, letter in enumerate(sorted(set("".join(vocabulary.roots))))}
    match, spell = Matcher(scripts, numbers, len(numbers)), Speller(scripts)
    for start in range(0, len(lemmas), LEMMAS_AT_ONCE):
        batch = lemmas[start : start + LEMMAS_AT_ONCE]
        word, script = match(*_padded(batch, [numbers[letter] for letter in "".join(batch)]))
        if not (forms := spell(batch, word.tolist(), script.tolist())):
            continue
        symbols, lengths = _padded(forms, vocabulary.symbols("".join(forms)))
        symbols[lengths, np.arange(len(forms))] = END
        cells = codec.paradigms.cells[[1 + vocabulary.roots[lemma] for lemma in batch]]
        is_match = cells[word] == checksums(np.pad(symbols, ((1, 0), (0, 0))))[:, None]
        for guess, bundle in np.argwhere(is_match).tolist():
            found.setdefault((batch[word[guess]], bundle), normalize("NFC", forms[guess]))
    return found


def _padded(texts: Sequence[str], symbols: Sequence[int] | np.ndarray) -> tuple[np.ndarray, ...]:
    """Lays the texts' symbols out as [T + 1, B], and returns them with their lengths."""
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    table = np.full((len(texts), lengths.max() + 1), PADDING)
    table[np.arange(table.shape[1]) < lengths[:, None]] = symbols
    return table.T, lengths


def sample_forms(codec: AnalyserCodec) -> list[str]:
    """Returns a few trained forms each of a few lemmas."""
    lemmas = list(codec.vocabulary.roots)
    forms: dict[str, dict[str, None]] = {}
    for (lemma, _), form in recall_forms(codec, lemmas[:: len(lemmas) // TRIED_ROOTS + 1]).items():
        forms.setdefault(lemma, {})[form] = None
    paradigms = [list(islice(paradigm, SAMPLE_FORMS)) for paradigm in forms.values()]
    paradigms.sort(key=len, reverse=True)
    return [form for paradigm in paradigms[:SAMPLE_ROOTS] for form in paradigm]
