"""Measures how much cells resemble a lemma, which tells forms from translations."""

from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from statistics import fmean
from unicodedata import normalize

from datamodules.table import Row
from datamodules.unimorph.columns import GAP, spread

LEAST_ROWS, MOST_ROWS = 4, 40


def resemblance(lemma: str, cell: str) -> float:
    """Returns the share of the lemma's letters that the cell has too, in the same order."""
    lemma, cell = (normalize("NFD", word.casefold())[:50] for word in (lemma, cell))
    shared = sum(block.size for block in SequenceMatcher(None, lemma, cell).get_matching_blocks())
    return shared / max(1, len(lemma))


def resemblances(body: Sequence[Row], lemma: int, columns: Iterable[int]) -> dict[int, float]:
    """Says for each column how much more its cells resemble their own lemma than another row's.

    The scale runs from 0, which is chance, to 1. Columns with too few cells are left out.
    """
    scores = {}
    for column in columns:
        rows = [row.cells for row in spread(body) if max(lemma, column) < len(row.cells)]
        pairs = [
            (cells[lemma], cells[column]) for cells in rows if not GAP.fullmatch(cells[column])
        ]
        pairs = pairs[:: len(pairs) // MOST_ROWS + 1]
        if len(pairs) >= LEAST_ROWS:
            far = pairs[len(pairs) // 2 :] + pairs[: len(pairs) // 2]  # neighbours may be sorted
            chance = fmean(resemblance(a[0], b[1]) for a, b in zip(far, pairs, strict=True))
            actual = fmean(resemblance(*pair) for pair in pairs)
            scores[column] = (actual - chance) / max(1 - chance, 0.1)
    return scores


def is_transposed(rows: Sequence[Row]) -> bool:
    """Tells whether the cells resemble the top of their column, and not the start of their row."""
    width = max(len(row.cells) for row in rows[:10])
    top, *below = [row.cells for row in rows[:12] if len(row.cells) == width]
    if width < 3 or len(below) < 2 or len({cells[0] for cells in below}) < len(below):
        return False
    columns = range(1, min(width, 12))
    down = [fmean(resemblance(top[c], cells[c]) for cells in below) for c in columns]
    across = fmean(resemblance(top[c - 1 or columns[-1]], r[c]) for r in below for c in columns)
    along = fmean(resemblance(cells[c], cells[0]) for cells in below for c in columns)
    # Forms with one long affix resemble each other too, but each still holds its row's lemma.
    held = max(fmean(resemblance(cells[0], cells[c]) for cells in below) for c in columns)
    is_alike = sum(share >= 0.6 for share in down) >= 0.8 * len(down)
    return is_alike and across < fmean(down) - 0.25 and along < 0.3 and held < 0.6
