"""Decides what each column of a table is, and whether a network should see it."""

import re
from collections import Counter, defaultdict
from typing import Any

import numpy as np

from datamodules.errors import DataError
from datamodules.tables.reader import Table

MAX_CLASSES = 100
_MOSTLY = 0.8
_ID_NAME = re.compile(
    r"(.*[\W_])?(id|index|key|uuid|no|nr)|.*[a-z](?-i:Id|ID)|column 1|_+index.*", re.IGNORECASE
)


def is_numeric(table: Table, name: str) -> bool:
    """Most of its filled cells are numbers. The rest are then mistakes, for the user to mend."""
    readings, counts = table.readings(name), Counter(table.columns[name])
    filled = {cell: n for cell, n in counts.items() if readings.get(cell, 0) is not None}
    numbers = [n for cell, n in filled.items() if cell in readings]
    if len(numbers) < len(filled) <= 10:  # such as 0, 1, 2 and "3+"
        return False
    return sum(numbers) > _MOSTLY * sum(filled.values())


def as_text(cells: list[Any]) -> list[str | None]:
    """2, 2.0 and "2" are one category."""
    texts = {c: str(int(c) if isinstance(c, float) and c.is_integer() else c) for c in set(cells)}
    return [None if cell is None else texts[cell] for cell in cells]


def read_labels(table: Table, name: str) -> list[Any]:
    """As the file has them: whole numbers, truth values or text, each in its commonest spelling."""
    cells: Any = table.columns[name]
    if None in cells:
        raise DataError(
            f"{table.place(name, None)}: the row has no label. Fill it in or delete it."
        )
    if not all(isinstance(cell, bool) for cell in cells):
        cells, spellings = as_text(cells), dict[str, Any]()
        for text, _ in Counter[Any](cells).most_common():
            spellings.setdefault(text.casefold(), text)
        if all(re.fullmatch(r"(0|-?[1-9]\d{0,17})(\.0)?", text) for text in spellings):
            spellings = {text: int(text.removesuffix(".0")) for text in spellings}
        cells = [spellings[text.casefold()] for text in cells]
    count = len(set(cells))
    if count == 1:
        raise DataError(f"{table.path}: column {name!r} has only one class, {cells[0]!r}.")
    if count > min(MAX_CLASSES, len(cells) / 2):
        raise DataError(
            f"{table.path}: column {name!r} has {count:,} different values in {len(cells):,} rows. "
            f"The target must be a class: at most {MAX_CLASSES}, with several rows each."
        )
    return cells


def why_useless(name: str, cells: list[Any]) -> str | None:
    distinct = {*cells} - {None}
    if len({*cells}) == 1:
        return "constant"
    filled = len(cells) - cells.count(None)
    if isinstance(next(iter(distinct)), str):
        if len(distinct) <= max(10, filled / 2):
            return "an identifier" if len(distinct) == filled > 5 else None
        words = sum(text.count(" ") + 1 for text in distinct) / len(distinct)
        return "free text" if words >= 2.5 else "an identifier"
    if len(distinct) < 0.9 * filled or not all(number.is_integer() for number in distinct):
        return None
    is_count = len(distinct) > 10 and max(distinct) - min(distinct) < 1.1 * len(distinct)
    return "an identifier" if is_count or _ID_NAME.fullmatch(name) else None


def gives_away(cells: list[Any], labels: list[Any]) -> bool:
    """Whether a lookup, or a few thresholds, would put right 99 in 100 of a constant's mistakes."""
    by_value: dict[Any, Counter[Any]] = defaultdict(Counter)
    for (cell, label), count in Counter(zip(cells, labels, strict=True)).items():
        by_value[cell][label] = count
    classes = Counter(labels)
    mistakes = len(labels) - max(classes.values())
    allowed = mistakes // 100
    if mistakes < 8 or len(labels) - sum(max(own.values()) for own in by_value.values()) > allowed:
        return False
    if (
        sum(own.total() for own in by_value.values() if own.total() > 2) > _MOSTLY * len(labels)
        and len(by_value) < mistakes
    ):
        return True
    ordered = sorted(cell for cell in by_value if isinstance(cell, float))
    winners = np.array([by_value[cell].most_common(1)[0][0] for cell in ordered])
    return bool(ordered) and (winners[1:] != winners[:-1]).sum() < len(classes) + min(allowed, 20)
