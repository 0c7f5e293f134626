"""Reads a column's numbers as spreadsheets spell them."""

import math
import re
from collections import Counter
from collections.abc import Collection
from typing import Any

GAPS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "missing", "unknown", "?", "-", ".", "--"}
_LONGEST = 50
_PARTS = re.compile(
    r"([-+]?)([$€£¥₩]?) ?([-+]?[\d.,]*\d(?: \d{3})*(?:[.,]\d*)?(?:e[-+]?\d+)?)"
    r"( ?[%€°]\w?| [^\W\d]{1,4}|)"
)
_SPELLING = r"[-+]?([1-9]\d{{0,2}}({group}\d{{3}})+|\d*)({mark}\d*)?(e[-+]?\d+)?"
_WITH_POINT = re.compile(_SPELLING.format(group="[, ]", mark=r"\."))
_WITH_COMMA = re.compile(_SPELLING.format(group="[. ]", mark=","))


def read_numbers(
    cells: Collection[Any], separator: str, evidence: Collection[Any] | None = None
) -> dict[Any, float | None]:
    """Of these distinct cells, those that are numbers, or that mark a gap.

    A column has one decimal mark, and at most one currency or unit. `evidence` shows which, or
    else the cells do.
    """
    numbers, texts, units = _taken_apart(cells)
    _, shown, marked = (0, texts, units) if evidence in (None, cells) else _taken_apart(evidence)
    unit, count = Counter(marked.values()).most_common(1)[0] if marked else ("", 0)
    usual = {"", unit} if 2 * count > len(marked) else {""}
    has_comma = _has_decimal_comma(shown.values(), separator)
    spelling, plain = (
        (_WITH_COMMA, {44: ".", 46: None, 32: None})
        if has_comma
        else (_WITH_POINT, {44: None, 32: None})
    )
    for cell, text in texts.items():
        if units[cell] in usual and spelling.fullmatch(text):
            numbers[cell] = float(text.translate(plain))
    return {cell: own for cell, own in numbers.items() if own is None or math.isfinite(own)}


def _taken_apart(cells: Any) -> tuple[dict[Any, float | None], dict[str, str], dict[str, str]]:
    """Those that need no reading, and the digits and the unit of those that look like numbers."""
    numbers: dict[Any, float | None] = {}
    texts, units = {}, {}
    for cell in cells:
        if not isinstance(cell, str):
            if not isinstance(cell, bool):
                numbers[cell] = None if cell is None else float(cell)
        elif (text := cell.lower().replace("−", "-")) in GAPS:
            numbers[cell] = None
        elif len(text) <= _LONGEST and (parts := _PARTS.fullmatch(text)):
            texts[cell], units[cell] = parts[1] + parts[3], parts[2] + parts[4].strip()
    return numbers, texts, units


def _has_decimal_comma(texts: Collection[str], separator: str) -> bool:
    """Only if most marked cells have a comma: one "1,5" must not turn 4.595 into 4595."""
    commas = [text for text in texts if "," in text]
    if not commas or len(commas) < sum("." in text and "," not in text for text in texts):
        return False
    if any(not _WITH_POINT.fullmatch(text) and _WITH_COMMA.fullmatch(text) for text in commas):
        return True
    return separator == ";" and all(map(_WITH_COMMA.fullmatch, texts))
