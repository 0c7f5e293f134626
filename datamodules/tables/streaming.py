"""Reads a table batch by batch, for a model that says which columns it needs."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from datamodules.errors import DataError
from datamodules.table import Row, split_cells
from datamodules.tables.numbers import read_numbers
from datamodules.tables.reader import (
    is_parquet,
    parquet_batches,
    table_from_lines,
    table_of,
    with_empty_rows,
)
from datamodules.text import BATCH_LINES, line_batches

LINES_ABOVE_HEADER, LINES_IN_A_CELL = 20, 100
ENOUGH_EVIDENCE = 100  # distinct cells that settle a column's decimal mark and unit


@dataclass
class Unreadable:
    reason: str


Batch = list[Any]  # a dict, a bare value or Unreadable for each row


class TableStream:
    """With `may_be_bare`, a file without a header has one value a line."""

    def __init__(
        self, path: str, names: Sequence[str], numeric: Collection[str], may_be_bare: bool
    ) -> None:
        self.path, self.names, self.may_be_bare = path, names, may_be_bare
        self._evidence: dict[str, set[Any]] = {name: set() for name in numeric}
        self._separator = ""

    def __iter__(self) -> Iterator[Batch]:
        if is_parquet(self.path):
            for content in parquet_batches(self.path, BATCH_LINES):
                table = table_of(content, self.path)
                yield self._rows({name: table.columns[table.find(name)] for name in self.names})
            return
        batches, lines = line_batches(self.path), list[str]()
        for batch in batches:
            lines += batch
            if (
                not (first := next(filter(None, map(str.strip, lines)), ""))
                and not self.may_be_bare
            ):
                continue
            if first.startswith("{"):
                yield from self._objects(chain([lines], batches))
            elif header := self._find_header(lines[:LINES_ABOVE_HEADER]):
                yield from self._delimited(header, chain([lines[header.line :]], batches))
            elif self.may_be_bare:
                yield from chain([lines], batches)
            elif len(lines) < LINES_ABOVE_HEADER:
                continue
            else:
                break
            return
        if any(map(str.strip, lines)):  # the whole reader names what is missing
            list(map(table_from_lines(lines, self.path).find, self.names))
            raise DataError(f"{self.path} has no header in its first {LINES_ABOVE_HEADER} lines.")

    def _find_header(self, lines: list[str]) -> Row | None:
        wanted = {name.casefold() for name in self.names}
        for number, line in enumerate(lines, 1):
            for self._separator in sorted("\t;|,", key=lambda own: -line.count(own)):
                try:
                    (row,) = self._split([line], number)
                except ValueError:
                    continue
                found = _names(row)
                if wanted <= {*found}:
                    for name in (own for own in wanted if found.count(own) > 1):
                        raise DataError(
                            f"{self.path}, line {number}: two columns are named {name!r}."
                        )
                    return row
        return None

    def _split(self, lines: list[str], first: int) -> list[Row]:
        return split_cells(lines, self.path, lambda _: self._separator, first, may_be_empty=True)[0]

    def _objects(self, batches: Iterable[list[str]]) -> Iterator[Batch]:
        def read(line: str) -> Any:
            try:
                return {**json.loads(line)}
            except (ValueError, TypeError, RecursionError) as error:
                return Unreadable(f"The line is not a JSON object: {error}.")

        for lines in batches:
            yield [read(own) for line in lines if (own := line.strip("\ufeff \t"))]

    def _delimited(self, header: Row, batches: Iterable[list[str]]) -> Iterator[Batch]:
        names, done, lines, gaps = _names(header), header.line, list[str](), list[Row]()
        places = {name: names.index(name.casefold()) for name in self.names}
        for batch in chain(batches, [None]):
            lines += batch or []
            if batch is not None and self._ends_inside_quotes(lines):
                continue
            rows = [row for row in self._split(lines, done + 1) if row.cells != header.cells]
            rows = gaps + with_empty_rows(rows, lines, done + 1, self._separator, len(names))
            # Empty rows count only if others follow.
            end = max((number for number, row in enumerate(rows, 1) if row.cells), default=0)
            rows, gaps, done, lines = rows[:end], rows[end:], done + len(lines), []
            columns = {
                name: [row.cells[at] or None if at < len(row.cells) else None for row in rows]
                for name, at in places.items()
            }
            yield [
                cells
                if len(row.cells) <= len(names)
                else Unreadable(
                    f"Line {row.line} has {len(row.cells)} cells, and the header {len(names)}. "
                    f"Quote a cell that holds {self._separator!r}."
                )
                for row, cells in zip(rows, self._rows(columns), strict=True)
            ]

    def _ends_inside_quotes(self, lines: list[str]) -> bool:
        """Whether a cell that one of the last lines opens is still open."""
        for line in lines[: -LINES_IN_A_CELL - 1 : -1]:
            if line.count('"') % 2:
                is_opening = f'{self._separator}"' in self._separator + line
                return is_opening and sum(own.count('"') for own in lines) % 2 == 1
        return False

    def _rows(self, columns: dict[str, list[Any]]) -> Batch:
        """A cell that is no number stays as it is, for the model to refuse with its row."""
        for name, evidence in self._evidence.items():
            cells = {*columns[name]}
            if len(evidence) < ENOUGH_EVIDENCE or not any(map(_has_mark, evidence)):
                self._evidence[name] = evidence = cells | {*filter(_has_mark, evidence)}
            readings = read_numbers(cells, self._separator, evidence)
            columns[name] = [readings.get(cell, cell) for cell in columns[name]]
        return [dict(zip(columns, own, strict=True)) for own in zip(*columns.values(), strict=True)]


def _has_mark(cell: Any) -> bool:
    return isinstance(cell, str) and not cell.lstrip("-").isdigit() and cell[-1:].isdigit()


def _names(header: Row) -> list[str]:
    return [(cell or f"column {number}").casefold() for number, cell in enumerate(header.cells, 1)]
