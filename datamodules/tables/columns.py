"""Decides what each column of a table is, and whether a network should see it."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.stats import spearmanr

from datamodules.tables.reader import Table

_MOSTLY = 0.8
_ID_NAME = re.compile(
    r"(.*[\W_])?(id|uuid|index)|.+[\W_](key|no|nr|number)|.*[a-z](?-i:Id|ID)|column 1|_+index.*",
    re.IGNORECASE,
)
_CODE = re.compile(r"[^\W\d].*\d.*|\d+[-/_]\w+|\d{3,}[A-Z]\w*")  # K-7000, 12-4 or 7000A
_DATE = re.compile(r"\d{1,4}([-./])\d\d?\1\d{1,4}\b.*")


def is_numeric(tables: Sequence[Table], name: str) -> bool:
    """Tells whether most filled cells are numbers, and the rest are mistakes rather than codes."""
    numbers, others = Counter[Any](), Counter[Any]()
    for table in tables:
        readings = table.readings(name)
        for cell, count in Counter(table.cells(name)).items():
            if cell not in readings:
                others[cell] += count
            elif readings[cell] is not None:
                numbers[cell] += count
    if all(str(cell).startswith("(") for cell in numbers):  # such as the numbers of examples
        return False
    if others and len(numbers) + len(others) <= 10:  # such as 0, 1, 2 and "3+"
        return False
    if others and all(str(cell).isdigit() for cell in numbers):
        codes = [cell for cell in map(str, others) if _CODE.fullmatch(cell)]
        if _ID_NAME.fullmatch(name) or len(codes) > max(1, len(others) / 2):
            return False
    return numbers.total() > others.total()


def as_text(cells: list[Any]) -> list[str | None]:
    """Spells each cell as a category, so that 2, 2.0 and "2" are one."""
    texts = {c: str(int(c) if isinstance(c, float) and c.is_integer() else c) for c in set(cells)}
    return [None if cell is None else texts[cell] for cell in cells]


def why_useless(name: str, cells: list[Any]) -> str | None:
    distinct = {*cells} - {None}
    if len({*cells}) == 1:
        return "constant"
    filled, is_text = len(cells) - cells.count(None), isinstance(next(iter(distinct)), str)
    if not is_text and not all(number.is_integer() for number in distinct):
        return None
    if _ID_NAME.fullmatch(name) and len(distinct) > max(10, filled / 5):
        return "an identifier"
    if not is_text:  # a count of the rows
        is_count = len(distinct) == len(cells) and cells[0] in (0, 1) and cells == sorted(cells)
        return "an identifier" if is_count and cells[-1] < 1.1 * len(cells) else None
    if len(distinct) <= max(10, filled / 2):
        return None
    if all(map(_DATE.fullmatch, distinct)):
        return "dates"
    words = sum(text.count(" ") + 1 for text in distinct) / len(distinct)
    return "free text" if words >= 2.5 else "an identifier"


def gives_away(cells: list[Any], labels: list[Any], is_regression: bool = False) -> bool:
    """Tells whether a lookup or a few thresholds would mend nearly all of a constant's errors.

    An amount is given away by a copy of it on another scale, such as its logarithm.
    """
    if is_regression:
        pairs = [pair for pair in zip(cells, labels, strict=True) if isinstance(pair[0], float)]
        if (
            len(pairs) < _MOSTLY * len(labels)
            or min(map(len, map(set, zip(*pairs, strict=True)))) < 2
        ):
            return False
        return bool(abs(spearmanr(pairs).statistic) > 0.9999)
    by_value: dict[Any, Counter[Any]] = defaultdict(Counter)
    for (cell, label), count in Counter(zip(cells, labels, strict=True)).items():
        by_value[cell][label] = count
    classes = Counter(labels)
    mistakes = len(labels) - max(classes.values())
    allowed = max(mistakes // 100, mistakes >= 40)
    least = 2 if len(by_value) <= len(classes) else 8  # with fewer, it could be chance
    right = sum(max(counts.values()) for counts in by_value.values())
    if mistakes < least or len(labels) - right > allowed:
        return False
    repeated = sum(counts.total() for counts in by_value.values() if counts.total() > 2)
    if repeated > _MOSTLY * len(labels) and len(by_value) <= mistakes:
        return True
    ordered = sorted(cell for cell in by_value if isinstance(cell, float))
    winners = np.array([by_value[cell].most_common(1)[0][0] for cell in ordered])
    return bool(ordered) and (winners[1:] != winners[:-1]).sum() < len(classes) + min(allowed, 20)
