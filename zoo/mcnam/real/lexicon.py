"""What the lexicon as a whole tells: how lemmas look, and which paradigm cells are taken."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from zoo.mcnam.real.encoding import Targets, Words
from zoo.mcnam.real.vocabulary import Vocabulary

ORDER = 4
DISCOUNT = 0.85
EMPTY, SEVERAL = 0, 1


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


class Paradigms(nn.Module):
    """A checksum of the form that training saw in each cell of each root's paradigm.

    A cell seldom has two forms, so a cell that another form has taken counts against an analysis.
    """

    cells: Tensor  # [1 + roots, bundles]; row 0, a new lemma's, stays empty

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__()
        shape = (1 + len(vocabulary.roots), len(vocabulary.bundles))
        self.register_buffer("cells", torch.full(shape, EMPTY, dtype=torch.int16))

    def note(self, words: Words, targets: Targets) -> None:
        word, bundle = (targets.bundles * (targets.roots >= 0)[:, None]).nonzero().T
        cell, checksum = (targets.roots[word] + 1, bundle), words.checksums()[word]
        self.cells[cell] = torch.where(self.cells[cell] == EMPTY, checksum, self.cells[cell])
        clash = self.cells[cell] != checksum
        self.cells[cell[0][clash], bundle[clash]] = SEVERAL

    def forward(self, roots: Tensor, checksums: Tensor) -> tuple[Tensor, Tensor]:
        """Whether the form was trained with the root [C], and the cells that another has taken."""
        cells = self.cells.index_select(0, roots + 1)
        is_own = cells == checksums[:, None]
        return is_own.any(1), ((cells > SEVERAL) & ~is_own).float()
