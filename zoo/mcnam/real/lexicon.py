"""What the lexicon as a whole tells: how lemmas look, and which paradigm cells are taken."""

from collections.abc import Sequence

import numpy as np

from zoo.mcnam.real.encoding import Targets, Words
from zoo.mcnam.real.vocabulary import Vocabulary

ORDER = 4
DISCOUNT = 0.85
EMPTY, SEVERAL = 0, 1  # in a paradigm cell; a checksum is 2 or more
MODULUS = 32749


class LemmaShapes:
    """A letter n-gram model of the known lemmas, with absolute discounting."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        symbols = self._symbols(list(vocabulary.roots))
        self._orders = []
        context = np.zeros_like(symbols)
        for _ in range(ORDER):
            keys = context * vocabulary.symbol_count + symbols
            grams, gram, counts = np.unique(keys, return_inverse=True, return_counts=True)
            gram_context = grams // vocabulary.symbol_count
            totals = np.bincount(gram_context, counts).clip(min=1)
            backoff = DISCOUNT * np.bincount(gram_context) / totals
            share = (counts - DISCOUNT) / totals[gram_context]
            # The last entry of each table serves what was never seen.
            self._orders.append((np.append(grams, -1), np.append(share, 0), np.append(backoff, 1)))
            context = self._contexts(gram, symbols, len(grams))

    def _symbols(self, lemmas: Sequence[str]) -> np.ndarray:
        symbols = self._vocabulary.symbols("".join(lemmas))
        return np.insert(symbols, np.cumsum([len(lemma) for lemma in lemmas]), 0)  # 0 ends a lemma

    @staticmethod
    def _contexts(gram: np.ndarray, symbols: np.ndarray, unseen: int) -> np.ndarray:
        """Each symbol's context is the n-gram before it; 0 at the start of a lemma."""
        before = np.where(gram == unseen, -1, gram + 1)
        return np.roll(np.where(symbols == 0, 0, before), 1)

    def log_probabilities(self, lemmas: Sequence[str]) -> np.ndarray:
        if not lemmas:
            return np.zeros(0)
        symbols, size = self._symbols(lemmas), self._vocabulary.symbol_count
        context, probability = np.zeros_like(symbols), np.full(len(symbols), 1 / size)
        for grams, share, backoff in self._orders:
            keys = context * size + symbols
            gram = grams[:-1].searchsorted(keys)
            gram[grams[gram] != keys] = len(grams) - 1
            probability = share[gram] + backoff[context.clip(max=len(backoff) - 1)] * probability
            context = self._contexts(gram, symbols, len(grams) - 1)
        starts = np.flatnonzero(np.roll(symbols, 1) == 0)
        return np.add.reduceat(np.log(probability), starts)


def checksums(symbols: np.ndarray) -> np.ndarray:
    """Sums words [T, B] up in 15 bits each, whatever their capitalisation and their batch."""
    weights = np.array([pow(7919, place, MODULUS) for place in range(1, len(symbols))])
    return (weights @ symbols[1:] % MODULUS + 2).astype(np.int16)


class Paradigms:
    """A checksum of the form that training saw in each cell of each root's paradigm.

    A cell seldom has two forms, so a cell that another form has taken counts against an analysis.
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        shape = 1 + len(vocabulary.roots), len(vocabulary.bundles)
        self.cells = np.zeros(shape, np.int16)  # row 0, a new lemma's, stays EMPTY

    def note(self, words: Words[np.ndarray], targets: Targets[np.ndarray]) -> None:
        word, bundle = np.nonzero((targets.bundles > 0) & (targets.roots >= 0)[:, None])
        cell, checksum = (targets.roots[word] + 1, bundle), checksums(words.symbols)[word]
        self.cells[cell] = np.where(self.cells[cell] == EMPTY, checksum, self.cells[cell])
        clash = self.cells[cell] != checksum
        self.cells[cell[0][clash], bundle[clash]] = SEVERAL

    def clear(self, root: int, bundle: int) -> None:
        self.cells[1 + root, bundle] = EMPTY

    def look_up(self, roots: np.ndarray, checksums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Tells whether each form was trained with its root, and which cells others have taken."""
        cells = self.cells.take(roots + 1, 0)
        is_same = cells == checksums[:, None]
        return is_same.any(1), ((cells > SEVERAL) & ~is_same).astype(np.float32)
