"""Matches cells with known categories, and finds the nearest category to an unknown one."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from itertools import pairwise
from typing import Any
from unicodedata import normalize

import numpy as np

UNKNOWN = -1
_SYNONYMS = {"true": "1", "false": "0", "<na>": ""}  # the last is how pandas shows a gap
_SHORTLIST, _LONGEST_COMPARED = 5, 100


def spelling(cell: Any) -> str:
    """Returns the cell as text with single spaces. 2, 2.0 and "2" are alike, and a gap is ""."""
    if isinstance(cell, float | np.floating):
        cell = None if math.isnan(cell) else int(cell) if cell.is_integer() else cell
    text = " ".join(normalize("NFC", "" if cell is None else str(cell)).split())
    text = _SYNONYMS.get(text.casefold(), text)
    return text[:-2] if text.endswith(".0") and text[:-2].isdigit() else text


def as_texts(cells: Sequence[Any]) -> list[str]:
    return [cell if type(cell) is str else spelling(cell) for cell in cells]


def case_twins(values: Iterable[Any]) -> set[str]:
    """Returns the spellings that differ from another only in letter case, such as s and S."""
    spellings = set(map(spelling, values))
    counts = Counter(text.casefold() for text in spellings)
    return {text for text in spellings if counts[text.casefold()] > 1}


def _letter_pairs(text: str) -> set[tuple[str, str]]:
    return set(pairwise(f"^{text}$"))


class Categories:
    """Numbers the known values. Unless `is_cased`, a value in another letter case matches too."""

    def __init__(
        self, values: Sequence[Any], is_cased: bool, merged: Mapping[str, str] | None = None
    ) -> None:
        self.values = values
        self._exact = {spelling(value): index for index, value in enumerate(values)}
        folded = {text.casefold(): index for text, index in reversed(self._exact.items())}
        self._folded = {} if is_cased else folded
        for rare, usual in (merged or {}).items():
            self._exact.setdefault(rare, self._exact.get(usual, UNKNOWN))

    def index(self, cell: Any) -> int:
        text = spelling(cell)
        return self._exact.get(text, self._folded.get(text.casefold(), UNKNOWN))

    def indices(self, cells: Sequence[Any]) -> np.ndarray:
        texts = as_texts(cells)
        indices = {text: self.index(text) for text in set(texts)}
        return np.fromiter(map(indices.__getitem__, texts), int, len(texts))

    def nearest(self, text: str) -> str | None:
        """Returns the known value that completes the text, or else the one spelled most like it.

        There is none for a gap, or for a text that has no letter in common with those compared.
        """
        if not text or not self.values:
            return None
        text = text.casefold()[:_LONGEST_COMPARED]
        if completions := [value for folded, value in self._by_length if folded.startswith(text)]:
            return completions[0]
        # difflib is too slow for thousands of values, so shared letter pairs pick a few first.
        shared = np.zeros(len(self.values))
        for pair in _letter_pairs(text) & self._holders.keys():
            shared[self._holders[pair]] += 1
        likeness = {}
        for place in np.argsort(-shared, kind="stable")[:_SHORTLIST]:
            folded, value = self._by_length[place]
            matcher = SequenceMatcher(None, folded, text)
            likeness[value] = matcher.ratio(), matcher.quick_ratio()  # in order, and in any order
        best = max(likeness, key=likeness.__getitem__)
        return best if any(likeness[best]) else None

    @cached_property
    def _by_length(self) -> list[tuple[str, str]]:
        """Lists each value in lower case and as it is, the shortest first."""
        return [(v.casefold()[:_LONGEST_COMPARED], v) for v in sorted(self.values, key=len)]

    @cached_property
    def _holders(self) -> dict[tuple[str, str], np.ndarray]:
        """Maps each pair of letters to the places in `_by_length` of the values that hold it."""
        holders = defaultdict(list)
        for place, (folded, _) in enumerate(self._by_length):
            for pair in _letter_pairs(folded):
                holders[pair].append(place)
        return {pair: np.array(places) for pair, places in holders.items()}
