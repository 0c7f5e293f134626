"""Reads a delimited text table into rows of tidy cells."""

import csv
from collections.abc import Sequence
from typing import NamedTuple
from unicodedata import normalize

from datamodules.errors import DataError
from datamodules.text import read_lines

SEPARATORS = "\t,;|"


class Row(NamedTuple):
    line: int
    cells: list[str]  # without the empty cells at the end


def read_table(path: str) -> tuple[list[Row], str]:
    """The rows that are not empty, and the separator."""
    # A BOM turns up mid-file when files are joined.
    lines = [
        (number, normalize("NFC", line.lstrip("\ufeff")))
        for number, line in enumerate(read_lines(path), 1)
        if line.strip(SEPARATORS + ' "\xa0\ufeff')
    ]
    if not lines:
        raise DataError(f"{path} is empty.")
    separator = _find_separator([line for _, line in lines[:: len(lines) // 500 + 1]])
    if separator is None:
        raise DataError(
            f"{path}, line {lines[0][0]}: found no columns. Separate them with tabs or commas."
        )
    rows = []
    for number, line in lines:
        try:
            cells = [" ".join(cell.split()) for cell in _split(line, separator)]
        except csv.Error as error:
            raise DataError(f"{path}, line {number}: a cell is badly quoted ({error}).") from None
        while cells and not cells[-1]:
            cells.pop()
        rows.append(Row(number, cells))
    return rows, separator


def _find_separator(sample: Sequence[str]) -> str | None:
    """Tabs if they are common, else the first mark that gives most lines three cells, or two."""
    if sum("\t" in line for line in sample) >= 0.3 * len(sample):
        return "\t"
    for least in (2, 1):
        for separator in SEPARATORS:
            if sum(line.count(separator) >= least for line in sample) > len(sample) / 2:
                return separator
    return None


def _split(line: str, separator: str) -> list[str]:
    if '"' not in line:
        return line.split(separator)
    if separator != "\t":
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True))
    # Tab-separated files seldom quote, so a lone quotation mark belongs to its word.
    return [
        cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell
        for cell in line.split("\t")
    ]
