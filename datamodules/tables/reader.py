"""Reads a table with named columns: delimited text, a workbook, JSON Lines or Parquet."""

import json
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from datamodules.bad_rows import BadRows
from datamodules.table import read_rows, refuse_json_array
from datamodules.tables import header
from datamodules.tables.numbers import NumberColumn, Readings, file_mark
from zoo.io.errors import ZooError, did_you_mean
from zoo.io.lines import read_lines
from zoo.io.workbooks import is_workbook
from zoo.tasks import count_rows

MAX_COLUMNS = 5000


@dataclass
class Table:
    path: str
    columns: dict[str, list[Any]]  # a missing cell is None
    lines: list[int]
    separator: str = ""
    counted_in: str = "line"  # a file without lines counts rows
    given_mark: str | None = None  # the decimal mark that the user named
    usual_mark: str | None = None  # the one to assume if the file shows none

    def __post_init__(self) -> None:
        self._last_column: tuple[str, NumberColumn, Readings] | None = None
        if len(self.columns) > MAX_COLUMNS:
            raise ZooError(f"{self.path} has over {MAX_COLUMNS:,} columns, which is the limit.")

    def find(self, name: str) -> str:
        """Returns the column's name as the file spells it."""
        for spelled in name, *self.columns:
            if spelled in self.columns and spelled.casefold() == name.strip().casefold():
                return spelled
        known = ", ".join(list(self.columns)[:20])
        hint = did_you_mean(name, self.columns) or f" Its columns are {known}."
        raise ZooError(f"{self.path} has no column {name!r}.{hint}")

    def cells(self, name: str) -> list[Any]:
        return self.columns[self.find(name)]

    def place(self, row: int) -> str:
        return f"{self.path}, {self.counted_in} {self.lines[row]}"

    def drop(self, rows: Collection[int]) -> None:
        if rows:
            kept = sorted({*range(len(self.lines))} - {*rows})
            self.lines, self._last_column = [self.lines[row] for row in kept], None
            self.columns = {name: [c[row] for row in kept] for name, c in self.columns.items()}

    @cached_property
    def shown_mark(self) -> str | None:
        """The decimal mark that the file shows. A workbook's numbers arrive with a point."""
        if is_workbook(self.path):
            return "."
        return file_mark(cells[:: len(cells) // 1000 + 1] for cells in self.columns.values())

    def _known_mark(self) -> str | None:
        return self.given_mark or self.shown_mark or self.usual_mark

    def _read(self, name: str) -> tuple[NumberColumn, Readings]:
        if self._last_column is None or self._last_column[0] != name:
            column = NumberColumn(self.cells(name))
            mark = self.given_mark or column.shown_mark or self._known_mark()
            readings = column.read(mark or column.likely_mark(self.separator), column.unit)
            self._last_column = name, column, readings
        return self._last_column[1:]

    def readings(self, name: str) -> Readings:
        """Returns the value of each distinct cell that is a number, and None for a gap."""
        return self._read(name)[1]

    def numbers(self, name: str) -> tuple[list[float | None], dict[int, str]]:
        """Returns the column's numbers, and says by row why some cells are none."""
        (column, readings), cells = self._read(name), self.cells(name)
        if not self._known_mark() and (cell := column.doubt(column.likely_mark(self.separator))):
            raise ZooError(
                f"{self.place(cells.index(cell))}, column {name!r}: does {cell!r} have decimals, "
                "or thousands? Name the decimal mark with --data.decimal_mark '.' or ',', or save "
                "the numbers without a mark for thousands."
            )
        faults = {
            row: f"{str(cell)[:40]!r} is no number, though the column {name!r} is numeric. If it "
            "holds codes, name it in --data.categorical."
            for row, cell in enumerate(cells)
            if cell not in readings
        }
        return list(map(readings.get, cells)), faults


def is_parquet(path: str) -> bool:
    return path.lower().endswith((".parquet", ".pq"))


def read_table(path: str, encoding: str | None, bad_rows: BadRows) -> Table:
    """Leaves out the rows that cannot be split into the columns, and adds them to `bad_rows`."""
    if is_parquet(path):
        columns: dict[str, list[Any]] = {}
        for batch in parquet_batches(path, 2**20):
            for name, cells in batch.items():
                columns.setdefault(name, []).extend(cells)
        table = table_of(columns, path)
    else:
        table = table_from_lines(list(read_lines(path, encoding)), path, bad_rows)
    if not table.lines:
        bad_rows.settle(good=0)
        raise ZooError(f"{path} has no rows.")
    return table


def table_from_lines(lines: list[str], path: str, bad_rows: BadRows) -> Table:
    is_json = starts_as_json(lines, path)
    return (_json_lines if is_json else _delimited)(lines, path, bad_rows)


def starts_as_json(lines: Sequence[str], path: str) -> bool:
    refuse_json_array(lines, path)
    content = (line.strip() for line in lines if not line.startswith(("#", "//", "```")))
    return next(filter(None, content), "").startswith("{")


def _delimited(lines: list[str], path: str, bad_rows: BadRows) -> Table:
    rows, separator = read_rows(lines, path)
    place = header.find_header(rows, path)
    heading = rows[place]
    body = [row for row in rows[place + 1 :] if not header.repeats(row.cells, heading.cells)]
    names = header.column_names(heading, body[: header.ROWS_TO_JUDGE_BY + 1], separator)
    if twice := [name for name, count in Counter(map(str.casefold, names)).items() if count > 1]:
        raise ZooError(
            f"{path}, line {heading.line}: two columns are named {twice[0]!r}. The table needs a "
            "header, with a name for each column."
        )
    if body and header.skips_units(body[0], body[1 : header.ROWS_TO_JUDGE_BY + 1], path):
        del body[0]
    kept = []
    for row in body:
        if fault := header.row_fault(row, len(names), separator):
            bad_rows.add(path, row.line, fault)
        else:
            kept.append(row)
    transposed = zip_longest(names, *(row.cells for row in kept))
    columns = {cells[0]: [cell or None for cell in cells[1:]] for cells in transposed}
    return Table(path, columns, [row.line for row in kept], separator)


def _json_lines(lines: list[str], path: str, bad_rows: BadRows) -> Table:
    rows = {}
    for number, line in enumerate(lines, 1):
        if line := line.strip("\ufeff \t"):
            try:
                rows[number] = {**json.loads(line)}
            except (ValueError, TypeError, RecursionError) as error:
                bad_rows.add(path, number, f"not a JSON object: {error}.")
    names = list(dict.fromkeys(chain.from_iterable(rows.values())))[: MAX_COLUMNS + 1]
    columns = {name: [plain(row.get(name)) for row in rows.values()] for name in names}
    return Table(path, columns, list(rows))


def parquet_batches(
    path: str, rows: int, only: Sequence[str] = ()
) -> Iterator[dict[str, list[Any]]]:
    from pyarrow import ArrowException, parquet

    with Path(path).expanduser().open("rb") as file:
        try:
            content, wanted = parquet.ParquetFile(file), {*map(str.casefold, only)}
            names = [name for name in content.schema_arrow.names if name.casefold() in wanted]
            for batch in content.iter_batches(
                rows, columns=names if 0 < len(only) <= len(names) else None
            ):
                yield batch.to_pydict()
        except ArrowException as error:
            raise ZooError(f"{path} is not a whole Parquet file: {error}") from None


def table_of(columns: dict[str, list[Any]], path: str) -> Table:
    numbers = list(range(1, count_rows(columns) + 1))
    tidy = {name: list(map(plain, cells)) for name, cells in columns.items()}
    return Table(path, tidy, numbers, counted_in="row")


def plain(cell: Any) -> Any:
    if cell is None or isinstance(cell, int | float):
        return None if cell != cell else cell
    return " ".join(str(cell).split()) or None
