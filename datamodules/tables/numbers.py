"""Works out how a file spells its numbers: with which decimal mark, and in which units."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import chain, islice
from typing import Any

from zoo.io.errors import ZooError
from zoo.io.numbers import GAPS, read_number
from zoo.io.text import NARROW

log = logging.getLogger(__name__)

Readings = dict[Any, float | None]  # the value of each cell that is a number, and None for a gap

ENOUGH_EVIDENCE = 100  # distinct cells that only one decimal mark can explain
FIRST_ROWS = 200  # in a stream, all columns of these may show the decimal mark
MARK_NAMES = {".": "point", ",": "comma"}
_LONGEST = 50
_BARE = re.compile(r"-?\d[\d.,]{0,40}")
_PARTS = re.compile(
    r"([-+]?)([$€£¥₩]?) ?([-+]?[\d.,]*\d(?:[ '’]\d{3})*(?:[.,]\d*)?(?:e[-+]?\d+)?)"
    r"( ?[%€°]\w?| [^\W\d]{1,4}|)"
)
_NEGATIVE = re.compile(r"\((.*\d.*)\)|(.*\d[.,]\d+)-")  # as accounts write it: (2.5) or 2.5-
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


class NumberColumn:
    """The distinct cells of a column, taken apart. It has one decimal mark and at most one unit."""

    def __init__(self, cells: Iterable[Any]) -> None:
        self.evident: Readings = {}  # gaps, and cells that are numbers already
        self.digits: dict[str, str] = {}
        self.units: dict[str, str] = {}
        for cell in dict.fromkeys(cells):
            if not isinstance(cell, str):
                if not isinstance(cell, bool) and (number := read_number(cell)) is not None:
                    self.evident[cell] = None if cell is None else number
            elif _BARE.fullmatch(cell):
                self.digits[cell] = cell
            elif (text := _with_plain_signs(cell)) in GAPS:
                self.evident[cell] = None
            elif len(text) <= _LONGEST and (parts := _PARTS.fullmatch(text)):
                self.digits[cell] = parts[1] + parts[3]
                if unit := parts[2] + parts[4].strip():
                    self.units[cell] = unit

    @cached_property
    def unit(self) -> str:
        """The currency or unit that most cells have, if any."""
        unit, count = (Counter(self.units.values()).most_common(1) or [("", 0)])[0]
        return unit if 2 * count > len(self.digits) else ""

    @cached_property
    def ambiguous(self) -> list[str]:
        """The cells, such as 1.877, whose value depends on the decimal mark."""
        return [cell for cell, digits in self.digits.items() if _EITHER_WAY.fullmatch(digits)]

    @cached_property
    def telling(self) -> dict[str, str]:
        """The first cells that only one decimal mark can explain, each with that mark."""
        marked = (
            (cell, [mark for mark in MARK_NAMES if read_number(digits, mark) is not None])
            for cell, digits in self.digits.items()
            if ("." in digits or "," in digits) and not _EITHER_WAY.fullmatch(digits)
        )
        telling = ((cell, marks[0]) for cell, marks in marked if len(marks) == 1)
        return dict(islice(telling, ENOUGH_EVIDENCE))

    @property
    def shown_mark(self) -> str | None:
        """The mark that the cells prove. One stray "1,5" must not turn 4.595 into 4595."""
        votes = Counter(self.telling.values())
        if votes[","] < max(1, votes["."]):
            return "." if votes else None
        if votes[","] >= 3:
            return ","
        points = sum("." in cell for cell in self.ambiguous) + votes["."]
        return "," if points <= votes[","] + sum("," in cell for cell in self.ambiguous) else None

    def likely_mark(self, separator: str) -> str:
        """Where nothing proves it, 1,125 has a decimal comma only between semicolons."""
        commas = sum("," in cell for cell in self.ambiguous)
        return "," if separator == ";" and 2 * commas >= len(self.ambiguous) > 0 else "."

    def doubt(self, mark: str) -> str | None:
        """Returns a cell like 1.877 if it stands among ones like 329, as a thousand would."""
        whole = [digits for digits in self.digits.values() if digits.isdigit()]
        hundreds = sum(len(digits) == 3 for digits in whole)
        suspects = [cell for cell in self.ambiguous if mark in self.digits[cell]]
        is_likely = hundreds > len(whole) / 2 and len(suspects) > 10 * len(self.telling)
        return suspects[0] if is_likely and max(map(len, whole)) == 3 else None

    def read(self, mark: str, unit: str) -> Readings:
        readings = dict(self.evident)
        for cell, digits in self.digits.items():
            if (
                self.units.get(cell, unit) == unit
                and (number := read_number(digits, mark)) is not None
            ):
                readings[cell] = number
        return readings


def _with_plain_signs(cell: str) -> str:
    text = cell.lower() if cell.isascii() else cell.translate(NARROW).lower().replace("−", "-")
    negative = len(text) <= _LONGEST and _NEGATIVE.fullmatch(text)
    return f"-{negative[1] or negative[2]}" if negative else text


def is_number(cell: str) -> bool:
    """Tells whether the text is a number under either decimal mark."""
    column = NumberColumn([cell])
    return any(column.read(mark, column.unit).get(cell) is not None for mark in MARK_NAMES)


def file_mark(columns: Iterable[Iterable[Any]]) -> str | None:
    """Returns the decimal mark that the columns of numbers show, unless they disagree."""
    marks = set()
    for cells in columns:
        counts = Counter(cells)
        column = NumberColumn(counts)
        filled = counts.total() - sum(map(counts.__getitem__, column.evident))
        is_numeric = 2 * sum(map(counts.__getitem__, column.digits)) > filled
        # A slip or two in a long column says nothing about the other columns.
        if is_numeric and sum(map(counts.__getitem__, column.telling)) >= min(3, filled / 20):
            marks.add(column.shown_mark)
    marks.discard(None)
    return marks.pop() if len(marks) == 1 else None


def note_other_mark(path: str, shown: str | None, trained: str | None) -> None:
    if shown and trained and shown != trained:
        log.warning(
            "%s is read with its own decimal %s. The net's training file had a decimal %s.",
            *(path, MARK_NAMES[shown], MARK_NAMES[trained]),
        )


class NumberStream:
    """Reads a file's columns batch by batch, and stops if later rows show a misreading."""

    def __init__(self, path: str, trained_mark: str | None) -> None:
        self._path, self._trained_mark = path, trained_mark
        self._file_mark: str | None = None
        self._first_rows: list[list[str]] = []
        self._evidence: dict[str, Readings] = {}  # some cells of each column, as they were read
        self._settled: dict[str, tuple[str, str]] = {}  # a column's mark and unit

    def observe(self, rows: list[list[str]]) -> None:
        """Looks for the file's decimal mark in all cells of its first rows."""
        if self._file_mark is None and (room := FIRST_ROWS - len(self._first_rows)):
            self._first_rows += (new := rows[:room])
            if any("." in cell or "," in cell for cell in chain.from_iterable(new)):
                self._file_mark = file_mark(zip(*self._first_rows, strict=True))
            note_other_mark(self._path, self._file_mark, self._trained_mark)

    def read(self, columns: Mapping[str, list[Any]], separator: str) -> dict[str, Readings]:
        if self._file_mark is None:
            self._file_mark = file_mark(cells[:ENOUGH_EVIDENCE] for cells in columns.values())
            note_other_mark(self._path, self._file_mark, self._trained_mark)
        return {name: self._read(name, cells, separator) for name, cells in columns.items()}

    def _read(self, name: str, cells: list[Any], separator: str) -> Readings:
        if name in self._settled:
            return NumberColumn(cells).read(*self._settled[name])
        evidence = self._evidence.get(name, {})
        column = NumberColumn(chain(evidence, cells))
        mark = column.shown_mark or self._file_mark or self._trained_mark
        mark = mark or column.likely_mark(separator)
        readings = column.read(mark, column.unit)
        for cell in (cell for cell, earlier in evidence.items() if readings.get(cell) != earlier):
            raise ZooError(
                f"{self._path}, column {name!r}: later rows have another decimal mark or unit, so "
                f"{cell!r} was misread above. Spell all of its numbers in one way."
            )
        if len(column.telling) == ENOUGH_EVIDENCE:
            self._settled[name] = mark, column.unit
        kinds = column.digits, column.ambiguous, column.telling
        kept = chain.from_iterable(islice(kind, ENOUGH_EVIDENCE) for kind in kinds)
        self._evidence[name] = {cell: readings[cell] for cell in kept if cell in readings}
        return readings
