"""Decides what each column of a table is, and whether a network should see it."""

import re
from collections import Counter, defaultdict
from typing import Any

import numpy as np

from datamodules.tables.numbers import GAPS
from datamodules.tables.reader import Table
from zoo.io.errors import ZooError

MAX_CLASSES = 100
_MOSTLY = 0.8
_ID_NAME = re.compile(
    r"(.*[\W_])?(id|uuid|index)|.+[\W_](key|no|nr|number)|.*[a-z](?-i:Id|ID)|column 1|_+index.*",
    re.IGNORECASE,
)
_DATE = re.compile(r"\d{1,4}([-./])\d\d?\1\d{1,4}\b.*")


def is_numeric(table: Table, name: str) -> bool:
    """Most of its filled cells are numbers. The rest are then mistakes, for the user to mend."""
    readings, counts = table.readings(name), Counter(table.columns[name])
    filled = {cell: n for cell, n in counts.items() if readings.get(cell, 0) is not None}
    numbers = [n for cell, n in filled.items() if cell in readings]
    if len(numbers) < len(filled) <= 10:  # such as 0, 1, 2 and "3+"
        return False
    return sum(numbers) > 0.5 * sum(filled.values())


def as_text(cells: list[Any]) -> list[str | None]:
    """2, 2.0 and "2" are one category."""
    texts = {c: str(int(c) if isinstance(c, float) and c.is_integer() else c) for c in set(cells)}
    return [None if cell is None else texts[cell] for cell in cells]


def read_labels(table: Table, name: str) -> list[Any]:
    """As the file has them: whole numbers, truth values or text, each in its commonest spelling."""
    texts = as_text(table.columns[name])
    spellings: dict[str, Any] = {}
    for text, _ in Counter(texts).most_common():
        spellings.setdefault((text or "").casefold(), text)
    filled = spellings.keys() - GAPS
    if filled and all(re.fullmatch(r"(0|-?[1-9]\d{0,17})(\.0)?", text) for text in filled):
        spellings = {text: int(text.removesuffix(".0")) for text in filled}
    elif filled and filled <= {"true", "false"}:
        spellings = {text: text == "true" for text in filled}
    labels = [spellings.get((text or "").casefold()) for text in texts]
    if None in labels:
        line = table.lines[labels.index(None)]
        raise ZooError(f"{table.path}, line {line}: no label in {name!r}. Fill or delete the row.")
    return labels


def check_classes(table: Table, name: str, labels: list[Any]) -> None:
    counts = Counter(labels)
    if len(counts) == 1:
        raise ZooError(f"{table.path}: column {name!r} has only one class, {labels[0]!r}.")
    if len(counts) > min(MAX_CLASSES, len(labels) / 2):
        raise ZooError(
            f"{table.path}: column {name!r} has {len(counts):,} different values in "
            f"{len(labels):,} rows. The target must be a class: at most {MAX_CLASSES}."
        )
    for label in (own for own, count in counts.items() if count == 1):
        raise ZooError(
            f"{table.path}, line {table.lines[labels.index(label)]}: no other row has the class "
            f"{label!r}. Mend the label, or delete the row if it holds totals or units."
        )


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


def gives_away(cells: list[Any], labels: list[Any]) -> bool:
    """Whether a lookup, or a few thresholds, would mend nearly all of a constant's mistakes."""
    by_value: dict[Any, Counter[Any]] = defaultdict(Counter)
    for (cell, label), count in Counter(zip(cells, labels, strict=True)).items():
        by_value[cell][label] = count
    classes = Counter(labels)
    mistakes = len(labels) - max(classes.values())
    allowed = max(mistakes // 100, mistakes >= 40)
    least = 2 if len(by_value) <= len(classes) else 8  # with fewer, it could be chance
    if (
        mistakes < least
        or len(labels) - sum(max(own.values()) for own in by_value.values()) > allowed
    ):
        return False
    if (
        sum(own.total() for own in by_value.values() if own.total() > 2) > _MOSTLY * len(labels)
        and len(by_value) <= mistakes
    ):
        return True
    ordered = sorted(cell for cell in by_value if isinstance(cell, float))
    winners = np.array([by_value[cell].most_common(1)[0][0] for cell in ordered])
    return bool(ordered) and (winners[1:] != winners[:-1]).sum() < len(classes) + min(allowed, 20)
