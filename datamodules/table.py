"""Reads a delimited text table into rows of tidy cells."""

import csv
import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple
from unicodedata import normalize

from datamodules.errors import DataError
from datamodules.text import read_lines

SEPARATORS = "\t,;|"
# Soft hyphens, direction marks and the BOMs of joined files. Joiners are spelling, and stay.
_INVISIBLE = re.compile("[\xad\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")


class Row(NamedTuple):
    line: int
    cells: list[str]  # without the empty cells at the end; a cell may hold line breaks


def read_table(path: str) -> tuple[list[Row], str]:
    """The rows that are not empty, and the separator."""
    return split_cells(read_lines(path), path, _find_separator)


def split_cells(
    text: Iterable[str],
    path: str,
    find_separator: Callable[[Sequence[str]], str | None],
    first: int = 1,
    may_be_empty: bool = False,
) -> tuple[list[Row], str]:
    """`find_separator` gets a sample of the lines, with the first among them.

    `first` is the number of the first line.
    """
    lines = [normalize("NFC", _INVISIBLE.sub("", line)) for line in text]
    filled = [line for line in lines if line.strip(SEPARATORS + ' "\xa0')]
    if not (filled or may_be_empty):
        raise DataError(f"{path} is empty.")
    separator = find_separator(filled[:: len(filled) // 500 + 1])
    if separator is None:
        line = lines.index(filled[0]) + first
        raise DataError(
            f"{path}, line {line}: found no columns. Separate them with tabs or commas."
        )
    try:
        rows = _unquoted(lines, separator, path, first)
    except DataError:
        if separator != "\t":
            raise
        # Tab-separated files need not quote at all: then a quotation mark belongs to its word.
        rows = [Row(number, line.split("\t")) for number, line in enumerate(lines, first)]
    for _, cells in rows:
        cells[:] = map(_tidy, cells)
        while cells and not cells[-1]:
            cells.pop()
    return [row for row in rows if row.cells], separator


def _find_separator(sample: Sequence[str]) -> str | None:
    """Tabs if they are common, else the first mark that gives most lines three cells, or two."""
    if sum("\t" in line for line in sample) >= 0.3 * len(sample):
        return "\t"
    for least in (2, 1):
        for separator in SEPARATORS:
            if sum(line.count(separator) >= least for line in sample) > len(sample) / 2:
                return separator
    return None


def _unquoted(lines: Sequence[str], separator: str, path: str, first: int) -> list[Row]:
    ended = (f"{line}\n" for line in lines)
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=True)
    rows, start = [], first
    try:
        for cells in reader:
            spans_lines = reader.line_num + first - 1 > start
            if spans_lines and any("\n" in c and c.count(separator) > 1 for c in cells):
                raise csv.Error("it takes in whole rows")
            rows.append(Row(start, cells))
            start = reader.line_num + first
    except csv.Error as error:
        raise DataError(f"{path}, line {start}: a cell is badly quoted: {error}.") from None
    return rows


def _tidy(cell: str) -> str:
    if "\n" in cell:
        return "\n".join(filter(None, map(_tidy, cell.split("\n"))))
    return " ".join(cell.split())
