"""Reads a table batch by batch, for a model that says which columns it needs."""

import json
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from datamodules.bad_rows import BadRows
from datamodules.table import SEPARATOR_LINE, SEPARATORS, Row, records, stated_separator
from datamodules.tables import header
from datamodules.tables.numbers import FIRST_ROWS, NumberStream
from datamodules.tables.reader import (
    is_parquet,
    parquet_batches,
    plain,
    starts_as_json,
    table_from_lines,
    table_of,
)
from zoo.io.errors import ZooError
from zoo.io.lines import BATCH_LINES, line_batches
from zoo.tasks import to_records

log = logging.getLogger(__name__)

LINES_ABOVE_HEADER = 20


@dataclass
class Unreadable:
    reason: str


Batch = list[Any]  # a dict, a bare value or Unreadable for each row


class TableStream:
    """`facts` are a net's: the kind of each column, and its training file's decimal mark.

    A file of patterns needs no header. `is_pattern` tells a pattern from a title, so that lines
    are answered as soon as no header can follow.
    """

    def __init__(
        self,
        path: str,
        facts: Mapping[str, Any],
        encoding: str | None = None,
        is_pattern: Callable[[str], bool] = bool,
    ) -> None:
        self.path, self.encoding, self.is_pattern = path, encoding, is_pattern
        self.names = list(facts["columns"])
        self.numeric = [name for name, kind in facts["columns"].items() if kind == "number"]
        self.may_be_bare = {*facts["columns"].values()} <= {"slots", "sequence"}
        self._numbers = NumberStream(path, facts.get("decimal_mark"))
        self._separator, self._lines_left = "", 0

    def __iter__(self) -> Iterator[Batch]:
        if is_parquet(self.path):
            for content in parquet_batches(self.path, BATCH_LINES, self.names):
                table = table_of(content, self.path)
                yield self._with_numbers(to_records({n: table.cells(n) for n in self.names}))
            return
        batches, lines = line_batches(self.path, self.encoding), list[str]()
        for batch in batches:
            lines += batch
            top = lines[:LINES_ABOVE_HEADER]
            if starts_as_json(lines, self.path):
                yield from map(self._objects, chain([lines], batches))
                return
            if heading := self._find_header(top):
                yield from self._delimited(heading, chain([lines], batches))
                return
            if len(top) == LINES_ABOVE_HEADER and any(map(str.strip, lines)):
                break
            if self.may_be_bare and any(map(self.is_pattern, top)):
                break
        if self.may_be_bare:
            yield lines[1:] if lines and SEPARATOR_LINE.fullmatch(lines[0]) else lines
            yield from batches
        elif any(map(str.strip, lines)):  # the whole reader names what is missing
            list(map(table_from_lines(lines, self.path, BadRows()).find, self.names))
            raise ZooError(f"{self.path} has no header in its first {LINES_ABOVE_HEADER} lines.")

    def _find_header(self, lines: list[str]) -> Row | None:
        wanted, found = {name.casefold() for name in self.names}, []
        for separator in stated_separator(self.path, lines[0]) or SEPARATORS:
            for row in records(lines, separator, self.path):
                if wanted <= {*map(str.casefold, header.column_names(row, [], separator))}:
                    found.append((row, separator))
                    break
        if not found:
            return None
        heading, self._separator = min(found, key=lambda pair: (pair[0].line, -len(pair[0].cells)))
        return heading

    def _objects(self, lines: list[str]) -> Batch:
        names = {name.casefold(): name for name in self.names}

        def read(line: str) -> Any:
            try:
                row = {**json.loads(line)}
            except (ValueError, TypeError, RecursionError) as error:
                return Unreadable(f"The line is not a JSON object: {error}.")
            return {names.get(key.casefold(), key): plain(cell) for key, cell in row.items()}

        texts = (line.strip("\ufeff \t") for line in lines)
        return self._with_numbers([read(text) for text in texts if text])

    def _places(self, heading: Row, first_rows: list[Row]) -> tuple[dict[str, int], int]:
        """Returns the column of each of the net's names, and the number of columns."""
        names = [n.casefold() for n in header.column_names(heading, first_rows, self._separator)]
        for name in (name for name in self.names if names.count(name.casefold()) > 1):
            raise ZooError(f"{self.path}, line {heading.line}: two columns are named {name!r}.")
        return {name: names.index(name.casefold()) for name in self.names}, len(names)

    def _first_rows(self, heading: Row, rows: Iterator[Row]) -> list[Row]:
        """Takes the first row, unless it holds units, and any more that it took to tell."""
        first = list(islice(rows, 1))
        cells = dict(enumerate(first[0].cells)) if first else {}
        odd = {
            name
            for name, place in self._places(heading, [])[0].items()
            if header.may_be_units(cells.get(place, ""), name in self.numeric)
        }
        has_no_values = odd >= {*(self.numeric or self.names)} and any(cells.values())
        if has_no_values or len(cells) > len(heading.cells):
            first += islice(rows, header.ROWS_TO_JUDGE_BY)
            return first[header.skips_units(first[0], first[1:], self.path) :]
        return first

    def _delimited(self, heading: Row, batches: Iterable[list[str]]) -> Iterator[Batch]:
        rows = (
            row
            for row in records(self._lines(batches), self._separator, self.path)
            if row.line > heading.line and (row.cells or len(heading.cells) == 1)
        )
        first_rows = self._first_rows(heading, rows)
        places, width = self._places(heading, first_rows)
        batch, whole_rows = list[Any](), list[list[str]]()
        unless_last: Batch = []  # gaps and totals count only if other rows follow them
        gaps, has_totals = dict.fromkeys(self.names), False
        try:
            for row in chain(first_rows, rows):
                cells = row.cells
                if not any(cells):
                    unless_last.append(gaps)
                elif not header.repeats(cells, heading.cells):
                    if unless_last:
                        batch, unless_last = batch + unless_last, []
                    cells += [""] * (width - len(cells))
                    if fault := header.row_fault(row, width, self._separator):
                        batch.append(Unreadable(f"Line {row.line}: {fault}"))
                    elif not has_totals and (has_totals := header.is_totals(cells)):
                        unless_last.append({name: cells[at] or None for name, at in places.items()})
                    else:
                        batch.append({name: cells[at] or None for name, at in places.items()})
                        if len(batch) <= FIRST_ROWS and self.numeric:
                            whole_rows.append(cells)
                if batch and (not self._lines_left or len(batch) >= BATCH_LINES):
                    self._numbers.observe(whole_rows)
                    ready, batch, whole_rows = batch, [], []
                    yield self._with_numbers(ready)
        except ZooError:
            yield self._with_numbers(batch)  # the rows before a bad line are still answered
            raise
        if unless_last and unless_last[0] is not gaps:
            log.info("%s: leaving out the last row, which holds totals.", self.path)
        self._numbers.observe(whole_rows)
        yield self._with_numbers(batch)

    def _lines(self, batches: Iterable[list[str]]) -> Iterator[str]:
        """Keeps count of the lines that can be had without waiting."""
        for batch in batches:
            for self._lines_left, line in zip(range(len(batch))[::-1], batch, strict=True):
                yield line

    def _with_numbers(self, batch: Batch) -> Batch:
        rows = [(number, row) for number, row in enumerate(batch) if isinstance(row, dict)]
        columns = {name: [row.get(name) for _, row in rows] for name in self.numeric}
        for name, readings in self._numbers.read(columns, self._separator).items():
            for (number, row), cell in zip(rows, columns[name], strict=True):
                if cell is None:
                    continue
                if cell in readings:
                    row[name] = readings[cell]
                elif not isinstance(cell, bool):
                    batch[number] = Unreadable(f"{name} must be a number, not {str(cell)[:40]!r}.")
        return batch
