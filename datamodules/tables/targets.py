"""Decides whether a target's numbers are amounts, whose order matters, or codes of classes."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import islice
from typing import Any

import numpy as np
from scipy.stats import rankdata

from zoo.tasks import count_rows

MOST_CODES, SAMPLED_ROWS, SAMPLED_COLUMNS = 100, 5000, 200
_SCALE = r"ratings?|scores?|likert|acceptability|judge?ments?|quality|grades?|counts?|stars|errors"
_CODES = r"class|labels?|types?|category|codes?|id|group|digit|cluster|species|condition"


def has_word(name: str, words: str) -> bool:
    """Tells whether a name such as `mean_rating` or `SpeakerID` holds one of these words."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return bool(re.search(rf"(?<![a-z])({words})(?![a-z])", spaced.lower()))


def why_amounts(
    name: str, numbers: list[float | None], columns: Mapping[str, list[Any]]
) -> str | None:
    """Returns why the numbers are amounts, or None. `columns` has other cells of the first rows."""
    counts = Counter(number for number in numbers if number is not None)
    values = sorted(counts)
    if len(values) <= 2:
        return None
    if not all(value.is_integer() for value in values):
        return "its numbers have decimals"
    if len(values) > min(MOST_CODES, max(10, counts.total() / 4)):
        return f"it has {len(values):,} different numbers"
    is_code = has_word(name, _CODES)
    if has_word(name, _SCALE) and not is_code:
        return "it is named like a rating or a count"
    steps = np.diff(values)
    has_holes = len(values) <= 10 and any(
        step > steps.min() and min(counts[low], counts[high]) > 5
        for step, low, high in zip(steps, values, values[1:], strict=False)
    )
    if len(values) == 3 or has_holes:
        return None
    if (share := _share_of_trend(numbers, columns)) is None:
        return None if is_code or values[0] == 0 else "its numbers look like a scale"
    return "other columns rise or fall with it" if share > (0.9 if is_code else 0.65) else None


def _share_of_trend(numbers: list[float | None], columns: Mapping[str, list[Any]]) -> float | None:
    """Returns how much of the differences between the target's values a straight line explains.

    Among codes, that is about one part in their number. None means that there are no differences.
    """
    size = count_rows(columns)
    rows = [row for row in range(0, size, size // SAMPLED_ROWS + 1) if numbers[row] is not None]
    traits = [
        (trait - trait.mean()) / trait.std()
        for cells in islice(columns.values(), SAMPLED_COLUMNS)
        for trait in _traits([cells[row] for row in rows])
        if trait.std()
    ]
    if not traits:
        return None
    ranks, labels = np.unique(rankdata([numbers[row] for row in rows]), return_inverse=True)
    sizes, line = np.bincount(labels), ranks - (len(rows) + 1) / 2
    sums = np.array([np.bincount(labels, trait) for trait in traits])
    # Chance alone gives each sum of squares about 1 for each of its degrees of freedom.
    chance = len(traits) * (len(sizes) - 1)
    between = (sums**2 / sizes).sum() - chance
    if between <= 4 * np.sqrt(2 * chance) or not chance:
        return None
    return float((((sums @ line) ** 2).sum() / (sizes @ line**2) - len(traits)) / between)


def _traits(cells: list[Any]) -> list[np.ndarray]:
    """Returns the ranks of a column's numbers, or an indicator for each of its common values."""
    try:
        numbers = np.array(
            [str(cell).replace(",", ".") for cell in cells if cell is not None], float
        )
    except ValueError:
        common = [value for value, count in Counter(cells).most_common(20) if count >= 5]
        return [np.array([cell == value for cell in cells], float) for value in common]
    ranks = np.full(len(cells), len(numbers) / 2)
    ranks[[cell is not None for cell in cells]] = rankdata(np.nan_to_num(numbers))
    return [ranks] if len(ranks) else []
