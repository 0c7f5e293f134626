"""Reads a delimited text table into rows of tidy cells."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple
from unicodedata import normalize

from zoo.io.errors import ZooError
from zoo.io.lines import MAX_LINE_LENGTH, read_lines

SEPARATORS = "\t,;|"
# Soft hyphens, direction marks and the BOMs of joined files. Joiners are spelling, and stay.
_INVISIBLE = re.compile("[\xad\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")
csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))


class Row(NamedTuple):
    line: int
    cells: list[str]  # without the empty cells at the end; a cell may hold line breaks


def read_table(path: str) -> tuple[list[Row], str]:
    """The rows that are not empty, and the separator."""
    lines = list(read_lines(path))
    filled = filled_lines(lines, path)
    if (separator := _find_separator(list(filled.values()))) is None:
        raise ZooError(
            f"{path}, line {min(filled)}: found no columns. Separate them with tabs or commas."
        )
    try:
        rows = list(records(lines, separator, partial(refuse, path)))
    except ZooError:
        if separator != "\t":
            raise
        # In such a file, a quotation mark may be a letter: then it is one in every line.
        rows = list(records(lines, separator, None))
    return [row for row in rows if any(row.cells)], separator


def filled_lines(lines: Sequence[str], path: str) -> dict[int, str]:
    """A sample of the lines with content, by number. The first is among them."""
    numbers = [n for n, line in enumerate(lines) if line.strip(SEPARATORS + ' "\xa0\ufeff')]
    if not numbers:
        raise ZooError(f"{path} is empty.")
    return {number + 1: lines[number] for number in numbers[:: len(numbers) // 500 + 1]}


def _find_separator(sample: Sequence[str]) -> str | None:
    """Tabs if they are common, else the first mark that gives most lines three cells, or two."""
    if sum("\t" in line for line in sample) >= 0.3 * len(sample):
        return "\t"
    for least in (2, 1):
        for separator in SEPARATORS:
            if sum(line.count(separator) >= least for line in sample) > len(sample) / 2:
                return separator
    return None


def refuse(path: str, line: int, cause: str) -> None:
    raise ZooError(f"{path}, line {line}: a cell is badly quoted: {cause}.")


def records(
    text: Iterable[str], separator: str, on_bad_quotes: Callable[[int, str], object] | None
) -> Iterator[Row]:
    """Reads no further than each row needs. A blank line has no cells; bare separators have one.

    A line whose quotes make no sense goes to `on_bad_quotes`, and is then taken as it stands.
    With None, every line is.
    """
    lines = (own if own.isascii() else normalize("NFC", _INVISIBLE.sub("", own)) for own in text)
    unread: list[str] = []  # the last first
    number = 0

    def following(taken: list[str]) -> Iterator[str]:
        yield f"{taken[0]}\n"
        while (line := unread.pop() if unread else next(lines, None)) is not None:
            taken.append(line)
            yield f"{line}\n"

    while (line := unread.pop() if unread else next(lines, None)) is not None:
        taken, cells = [line], line.split(separator)
        if on_bad_quotes is not None and '"' in line:
            dialect: Any = {"delimiter": separator, "skipinitialspace": True, "strict": True}
            try:
                cells = _checked(next(csv.reader(following(taken), **dialect)), taken, separator)
            except csv.Error as error:
                on_bad_quotes(number + 1, str(error))
                unread += taken[:0:-1]
                del taken[1:]
        cells, least = list(map(_tidy, cells)), len(cells) > 1
        while len(cells) > least and not cells[-1]:
            cells.pop()
        yield Row(number + 1, cells)
        number += len(taken)


def _checked(cells: list[str], lines: list[str], separator: str) -> list[str]:
    """Two stray quotation marks would make one cell of all the rows between them."""
    if len(lines) > 1 and any("\n" in cell and separator in cell for cell in cells):
        first, *inner, last = (line.count(separator) for line in lines)
        are_rows = {last, *inner} == {first} or any(own >= max(2, first) for own in inner)
        if separator == "\t" or are_rows:
            raise csv.Error("it takes in whole rows")
    return cells


def _tidy(cell: str) -> str:
    if "\n" in cell:
        return "\n".join(filter(None, map(_tidy, cell.split("\n"))))
    return " ".join(cell.split())
