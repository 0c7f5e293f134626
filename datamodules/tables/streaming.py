"""Reads a table batch by batch, for a model that says which columns it needs."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from datamodules.table import Row, records
from datamodules.tables.numbers import NumberStream
from datamodules.tables.reader import (
    is_parquet,
    parquet_batches,
    plain,
    repeats,
    table_from_lines,
    table_of,
)
from zoo.io.errors import ZooError
from zoo.io.lines import BATCH_LINES, line_batches

LINES_ABOVE_HEADER = 20
_TOO_WIDE = "Line {} has {} cells, and the header {}. Quote a cell that holds {!r}."


@dataclass
class Unreadable:
    reason: str


Batch = list[Any]  # a dict, a bare value or Unreadable for each row


class TableStream:
    """With `may_be_bare`, a file without a header has one value a line."""

    def __init__(
        self, path: str, names: Sequence[str], numeric: Collection[str], may_be_bare: bool
    ) -> None:
        self.path, self.names, self.numeric, self.may_be_bare = path, names, numeric, may_be_bare
        self._separator, self._lines_left = "", 0
        self._numbers: dict[str, NumberStream] = {}

    def __iter__(self) -> Iterator[Batch]:
        if is_parquet(self.path):
            for content in parquet_batches(self.path, BATCH_LINES, self.names):
                table = table_of(content, self.path)
                cells = zip(*(table.columns[table.find(own)] for own in self.names), strict=True)
                yield self._with_numbers([dict(zip(self.names, own, strict=True)) for own in cells])
            return
        batches, lines = line_batches(self.path), list[str]()
        for batch in batches:
            lines += batch
            first = next(filter(None, map(str.strip, lines)), "")
            if first.startswith("{"):
                yield from map(self._objects, chain([lines], batches))
            elif header := self._find_header(lines[:LINES_ABOVE_HEADER]):
                yield from self._delimited(header, chain([lines], batches))
            elif self.may_be_bare:
                yield from chain([lines], batches)
            elif len(lines) < LINES_ABOVE_HEADER or not first:
                continue
            else:
                break
            return
        if any(map(str.strip, lines)):  # the whole reader names what is missing
            list(map(table_from_lines(lines, self.path).find, self.names))
            raise ZooError(f"{self.path} has no header in its first {LINES_ABOVE_HEADER} lines.")

    def _find_header(self, lines: list[str]) -> Row | None:
        wanted, found = {name.casefold() for name in self.names}, []
        for separator in "\t;|,":
            rows = records(lines, separator, lambda *_: None)
            found += [(row, separator) for row in rows if wanted <= {*_names(row)}][:1]
        if not found:
            return None
        header, self._separator = min(found, key=lambda own: (own[0].line, -len(own[0].cells)))
        for name in (own for own in wanted if _names(header).count(own) > 1):
            raise ZooError(f"{self.path}, line {header.line}: two columns are named {name!r}.")
        return header

    def _objects(self, lines: list[str]) -> Batch:
        own_names = {name.casefold(): name for name in self.names}

        def read(line: str) -> Any:
            try:
                row = {**json.loads(line)}
            except (ValueError, TypeError, RecursionError) as error:
                return Unreadable(f"The line is not a JSON object: {error}.")
            return {own_names.get(key.casefold(), key): plain(cell) for key, cell in row.items()}

        return self._with_numbers([read(own) for line in lines if (own := line.strip("\ufeff \t"))])

    def _delimited(self, header: Row, batches: Iterable[list[str]]) -> Iterator[Batch]:
        width, problems, gaps, batch = len(header.cells), dict[int, str](), 0, list[Any]()
        places = [(name, _names(header).index(name.casefold())) for name in self.names]
        empty = dict.fromkeys(self.names)
        try:
            for line, cells in records(self._lines(batches), self._separator, problems.__setitem__):
                problem = problems.pop(line, None)
                if line <= header.line or repeats(cells, header.cells):
                    pass
                elif not any(cells):  # a row of gaps, which counts only if others follow
                    gaps += bool(cells) or width == 1
                else:
                    batch, gaps = batch + [empty] * gaps if gaps else batch, 0
                    if problem and self._separator != "\t":
                        batch.append(Unreadable(f"Line {line} is badly quoted: {problem}."))
                    elif len(cells) > width:
                        batch.append(
                            Unreadable(_TOO_WIDE.format(line, len(cells), width, self._separator))
                        )
                    else:
                        cells += [""] * (width - len(cells))
                        batch.append({name: cells[at] or None for name, at in places})
                if batch and (not self._lines_left or len(batch) >= BATCH_LINES):
                    ready, batch = batch, []
                    yield self._with_numbers(ready)
        except ZooError:
            yield self._with_numbers(batch)  # the rows before a bad line are still answered
            raise
        yield self._with_numbers(batch)

    def _lines(self, batches: Iterable[list[str]]) -> Iterator[str]:
        """Keeps count of those that can be had without waiting."""
        for batch in batches:
            for self._lines_left, line in zip(range(len(batch))[::-1], batch, strict=True):
                yield line

    def _with_numbers(self, batch: Batch) -> Batch:
        for name in self.numeric:
            if name not in self._numbers:
                self._numbers[name] = NumberStream(f"{self.path}, column {name!r}", self._separator)
            rows = [
                (n, row) for n, row in enumerate(batch) if isinstance(row, dict) and name in row
            ]
            readings = self._numbers[name].read({row[name] for _, row in rows})
            for number, row in rows:
                if (cell := row[name]) in readings:
                    row[name] = readings[cell]
                elif not isinstance(cell, bool):
                    batch[number] = Unreadable(f"{name} must be a number, not {str(cell)[:40]!r}.")
        return batch


def _names(header: Row) -> list[str]:
    return [(cell or f"column {number}").casefold() for number, cell in enumerate(header.cells, 1)]
