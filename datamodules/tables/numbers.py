"""Reads a column's numbers as spreadsheets spell them."""

import math
import re
from collections import Counter
from collections.abc import Collection
from typing import Any, NamedTuple

from zoo.io.errors import ZooError

GAPS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "missing", "unknown", "?", "-", ".", "--"}
_LONGEST, _LARGEST = 50, 1e308
ENOUGH_EVIDENCE = 100  # distinct cells with a mark or a unit
_PARTS = re.compile(
    r"([-+]?)([$€£¥₩]?) ?([-+]?[\d.,]*\d(?: \d{3})*(?:[.,]\d*)?(?:e[-+]?\d+)?)"
    r"( ?[%€°]\w?| [^\W\d]{1,4}|)"
)
_SPELLING = r"[-+]?([1-9]\d{{0,2}}({group}\d{{3}})+|\d*)({mark}\d*)?(e[-+]?\d+)?"
_WITH_POINT = re.compile(_SPELLING.format(group="[, ]", mark=r"\."))
_WITH_COMMA = re.compile(_SPELLING.format(group="[. ]", mark=","))


class Style(NamedTuple):
    """A column has one decimal mark, and at most one currency or unit."""

    unit: str
    has_comma: bool


def _style(texts: dict[str, str], units: dict[str, str], separator: str) -> Style:
    unit, count = Counter(units.values()).most_common(1)[0] if units else ("", 0)
    return Style(unit * (2 * count > len(units)), _has_decimal_comma(texts.values(), separator))


def read_numbers(
    cells: Collection[Any], separator: str, style: Style | None = None
) -> dict[Any, float | None]:
    """Of these distinct cells, those that are numbers, or that mark a gap."""
    numbers, texts, units = _taken_apart(cells)
    unit, has_comma = style or _style(texts, units, separator)
    spelling, plain = (
        (_WITH_COMMA, {44: ".", 46: None, 32: None})
        if has_comma
        else (_WITH_POINT, {44: None, 32: None})
    )
    for cell, text in texts.items():
        if units[cell] in ("", unit) and spelling.fullmatch(text):
            numbers[cell] = float(text.translate(plain))
    return {cell: own for cell, own in numbers.items() if own is None or math.isfinite(own)}


class NumberStream:
    """Reads a column batch by batch. The first cells with a mark or a unit settle its style."""

    def __init__(self, place: str, separator: str) -> None:
        self._place, self._separator = place, separator
        self._evidence: dict[str, float | None] = {}  # with how each was read
        self._style, self._is_settled = Style("", False), False

    def read(self, cells: Collection[Any]) -> dict[Any, float | None]:
        if self._is_settled:
            return read_numbers(cells, self._separator, self._style)
        _, texts, units = _taken_apart({*cells, *self._evidence})
        self._style = _style(texts, units, self._separator)
        readings = read_numbers({*cells, *self._evidence}, self._separator, self._style)
        for cell in (own for own, old in self._evidence.items() if readings.get(own) != old):
            raise ZooError(
                f"{self._place}: later rows have another decimal mark or unit, so {cell!r} was "
                "misread above. Spell all of its numbers in one way."
            )
        telling = [own for own in texts if units[own] or not texts[own].lstrip("+-").isdigit()]
        kept = [*telling, *sorted(texts)[:ENOUGH_EVIDENCE]]
        self._evidence = {own: readings[own] for own in kept if own in readings}
        self._is_settled = len(telling) >= ENOUGH_EVIDENCE
        return readings


def _taken_apart(cells: Any) -> tuple[dict[Any, float | None], dict[str, str], dict[str, str]]:
    """Those that need no reading, and the digits and the unit of those that look like numbers."""
    numbers: dict[Any, float | None] = {}
    texts, units = {}, {}
    for cell in cells:
        if not isinstance(cell, str):
            if not isinstance(cell, bool) and abs(cell or 0) < _LARGEST:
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
