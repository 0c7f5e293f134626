"""Reads delimited text into rows of tidy cells, for word tables and data tables alike."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple
from unicodedata import normalize

from zoo.io.errors import ZooError
from zoo.io.text import INVISIBLE
from zoo.io.workbooks import is_workbook

SEPARATORS = "\t;|,"  # commas lose a tie, since they may be decimal ones
SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[\t;|,]*', re.IGNORECASE)  # Excel's, above the table
_QUOTED_NAMES = re.compile(r'"[^"]*"( "[^"]*")+')  # the header of R's write.table
_QUOTED = re.compile('"[^"\t]*"')
_INVISIBLE = re.compile(f"[{INVISIBLE}]")


class Row(NamedTuple):
    line: int
    cells: list[str]  # without the empty cells at the end; a cell may hold line breaks
    bad_quotes: str = ""  # why the quotation marks make no sense, and were taken as they stand


def read_rows(lines: Sequence[str], path: str, preferred: str = "") -> tuple[list[Row], str]:
    """Returns the rows that are not empty, and the separator.

    A `preferred` separator wins whenever it parts most lines, even if another parts more.
    """
    filled = [line for line in lines if line.strip(SEPARATORS + ' "\xa0\ufeff')]
    sample = filled[:: len(filled) // 500 + 1] or [""]
    separator = stated_separator(path, sample[0]) or _find_separator(sample, preferred)
    if not (rows := [row for row in records(lines, separator, path) if any(row.cells)]):
        raise ZooError(f"{path} is empty.")
    return rows, separator


def refuse_json_array(lines: Sequence[str], path: str) -> None:
    if "".join("".join(lines[:20]).split()).startswith('[{"'):
        raise ZooError(f"{path} is one JSON array. Save it as JSON Lines, with an object a line.")


def stated_separator(path: str, first_line: str) -> str | None:
    """Returns the separator if the kind of file, or its first line, leaves no doubt."""
    if is_workbook(path):
        return "\t"
    if stated := SEPARATOR_LINE.fullmatch(first_line):
        return stated[1]
    return " " if _QUOTED_NAMES.fullmatch(first_line) else None


def _find_separator(sample: Sequence[str], preferred: str) -> str:
    """Returns the mark that parts most lines into as many cells, or a tab for a single column."""
    unquoted = [_QUOTED.sub("", line) for line in sample]

    def fit(separator: str) -> tuple[int, int]:
        counts = Counter(filter(None, (line.count(separator) for line in unquoted)))
        return counts.total(), max(counts.values(), default=0)

    for separator in preferred:
        least, share = (1, 0.3) if separator == "\t" else (2, 0.5)
        if sum(line.count(separator) >= least for line in unquoted) > share * len(sample):
            return separator
    best = max(SEPARATORS, key=fit)
    return best if fit(best)[0] > len(sample) / 3 else "\t"


def records(text: Iterable[str], separator: str, path: str, quotes: bool = True) -> Iterator[Row]:
    """Reads no further than each row needs. A blank line has no cells; bare separators have one.

    Excel's sep= line and Markdown's fences give no row. Without `quotes`, and in a workbook,
    a quotation mark is a character like any other.
    """
    lines = (line if line.isascii() else _visible(line) for line in text)
    dialect: Any = {"delimiter": separator, "skipinitialspace": True, "strict": True}
    unread: list[str] = []  # the last first
    number, quotes = 0, quotes and not is_workbook(path)

    def following(taken: list[str]) -> Iterator[str]:
        yield f"{taken[0]}\n"
        while (line := unread.pop() if unread else next(lines, None)) is not None:
            taken.append(line)
            yield f"{line}\n"

    while (line := unread.pop() if unread else next(lines, None)) is not None:
        taken, cells, bad_quotes = [line], line.split(separator), ""
        if line.startswith("```") or ("=" in line and SEPARATOR_LINE.fullmatch(line)):
            number += 1
            continue
        if quotes and '"' in line:
            try:
                cells = _checked(next(csv.reader(following(taken), **dialect)), taken, separator)
            except csv.Error as error:
                bad_quotes = f"a cell is badly quoted: {error}."
                unread += taken[:0:-1]
                del taken[1:]
        spaced, least = f" {line} ".replace(separator, " "), len(cells) > 1
        if '"' in line or "  " in spaced or not spaced.isprintable():  # most lines are tidy
            cells = list(map(_tidy, cells))
        while len(cells) > least and not cells[-1]:
            cells.pop()
        yield Row(number + 1, cells, bad_quotes)
        number += len(taken)


def _visible(line: str) -> str:
    return normalize("NFC", _INVISIBLE.sub("", line))


def _checked(cells: list[str], lines: list[str], separator: str) -> list[str]:
    """Two stray quotation marks would make one cell of all the rows between them."""
    if len(lines) > 1 and any("\n" in cell and separator in cell for cell in cells):
        first, *inner, last = (line.count(separator) for line in lines)
        are_rows = {last, *inner} == {first} or any(count >= max(2, first) for count in inner)
        if separator == "\t" or are_rows:
            raise csv.Error("it takes in whole rows")
    return cells


def _tidy(cell: str) -> str:
    if "\n" in cell:
        return "\n".join(filter(None, map(_tidy, cell.split("\n"))))
    return " ".join(cell.split())
