"""Reads a table with named columns: delimited text, JSON Lines or Parquet."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from datamodules.table import filled_lines, records, refuse
from datamodules.tables.numbers import read_numbers
from zoo.io.errors import ZooError
from zoo.io.lines import read_lines

MAX_COLUMNS = 5000
_QUOTED = re.compile('"[^"]*"')


@dataclass
class Table:
    path: str
    columns: dict[str, list[Any]]  # a missing cell is None
    lines: list[int]
    separator: str = ""
    _readings: dict[str, Any] = field(default_factory=dict)

    def find(self, name: str) -> str:
        """The column's name as the file spells it."""
        for own in name, *self.columns:
            if own in self.columns and own.casefold() == name.strip().casefold():
                return own
        nearest = get_close_matches(name, self.columns, 1, 0.5)
        known = ", ".join(list(self.columns)[:20])
        hint = f"Did you mean {nearest[0]!r}?" if nearest else f"Its columns are {known}."
        raise ZooError(f"{self.path} has no column {name!r}. {hint}")

    def place(self, name: str, cell: Any) -> str:
        return f"{self.path}, line {self.lines[self.columns[name].index(cell)]}, column {name!r}"

    def readings(self, name: str) -> dict[Any, float | None]:
        """Of the distinct cells that are numbers, or that mark a missing one."""
        if name not in self._readings:
            self._readings = {name: read_numbers(set(self.columns[name]), self.separator)}
        return self._readings[name]

    def numbers(self, name: str) -> list[float | None]:
        readings, cells = self.readings(name), self.columns[name]
        for cell in cells:
            if cell not in readings:
                raise ZooError(
                    f"{self.place(name, cell)}: {str(cell)[:40]!r} is no number, though the "
                    "column is numeric. Mend it, or name the column in --data.categorical."
                )
        return [readings[cell] for cell in cells]


def is_parquet(path: str) -> bool:
    return path.lower().endswith((".parquet", ".pq"))


def read_table(path: str) -> Table:
    if not is_parquet(path):
        return table_from_lines(list(read_lines(path)), path)
    columns: dict[str, list[Any]] = {}
    for batch in parquet_batches(path, 2**20):
        for name, cells in batch.items():
            columns.setdefault(name, []).extend(cells)
    return table_of(columns, path)


def table_from_lines(lines: list[str], path: str) -> Table:
    is_json = next(filter(None, map(str.strip, lines)), "").startswith("{")
    return _json_lines(lines, path) if is_json else _delimited(lines, path)


def _find_separator(sample: Sequence[str]) -> str:
    """The mark that parts most lines, and into as many cells. Commas lose a tie: they may be
    decimal ones. A single column has none."""

    def fit(separator: str) -> tuple[int, int]:
        unquoted = (_QUOTED.sub("", line) for line in sample)
        counts = Counter(filter(None, (line.count(separator) for line in unquoted)))
        return counts.total(), max(counts.values(), default=0)

    best = max("\t;|,", key=fit)
    return best if fit(best)[0] > len(sample) / 3 else "\t"


def _delimited(lines: list[str], path: str) -> Table:
    separator = _find_separator(list(filled_lines(lines, path).values()))

    def on_bad_quotes(line: int, cause: str) -> None:
        if separator != "\t":  # a tab-separated file need not quote at all
            refuse(path, line, cause)

    rows = [row for row in records(lines, separator, on_bad_quotes) if any(row.cells)]
    if not rows:
        raise ZooError(f"{path} is empty.")
    # A title or a note above the header has fewer cells than most rows.
    usual = Counter(len(row.cells) for row in rows[:1000]).most_common(1)[0][0]
    start = next(number for number, row in enumerate(rows) if len(row.cells) >= usual)
    header, *body = rows[start:]
    if len(read_numbers({*header.cells}, separator)) == len({*header.cells}):
        raise ZooError(
            f"{path}, line {header.line}: found numbers in the place of the header. The table "
            f"needs a name for each column, with {separator!r} between them."
        )
    names = [cell or f"column {number}" for number, cell in enumerate(header.cells, 1)]
    if twice := [name for name, count in Counter(map(str.casefold, names)).items() if count > 1]:
        raise ZooError(
            f"{path}, line {header.line}: two columns are named {twice[0]!r}. The table needs a "
            "header, with a name for each column."
        )
    body = [row for row in body if not repeats(row.cells, header.cells)]
    for row in body:
        if len(row.cells) > len(names):
            raise ZooError(
                f"{path}, line {row.line}: {len(row.cells)} cells, and the header on line "
                f"{header.line} has {len(names)}. Quote a cell that holds {separator!r}."
            )
    cells = zip_longest(names, *(row.cells for row in body))
    columns = {own[0]: [cell or None for cell in own[1:]] for own in cells}
    return _checked(Table(path, columns, [row.line for row in body], separator))


def _json_lines(lines: list[str], path: str) -> Table:
    rows, numbers = [], []
    for number, line in enumerate(lines, 1):
        if line := line.strip("\ufeff \t"):
            try:
                rows.append({**json.loads(line)})
            except (ValueError, TypeError, RecursionError) as error:
                raise ZooError(f"{path}, line {number}: not a JSON object: {error}.") from None
            numbers.append(number)
    names = list(dict.fromkeys(chain.from_iterable(rows)))[: MAX_COLUMNS + 1]
    return _checked(Table(path, {n: [plain(row.get(n)) for row in rows] for n in names}, numbers))


def repeats(cells: list[str], header: list[str]) -> bool:
    """As in files that were joined. In a single column, the name may as well be a value."""
    return cells == header and len(header) > 1


def parquet_batches(
    path: str, rows: int, only: Sequence[str] = ()
) -> Iterator[dict[str, list[Any]]]:
    from pyarrow import ArrowException, parquet

    with Path(path).expanduser().open("rb") as file:
        try:
            content, wanted = parquet.ParquetFile(file), {*map(str.casefold, only)}
            names = [own for own in content.schema_arrow.names if own.casefold() in wanted]
            for batch in content.iter_batches(
                rows, columns=names if 0 < len(only) <= len(names) else None
            ):
                yield batch.to_pydict()
        except ArrowException as error:
            raise ZooError(f"{path} is not a whole Parquet file: {error}") from None


def table_of(columns: dict[str, list[Any]], path: str) -> Table:
    lines = list(range(1, len(next(iter(columns.values()), ())) + 1))
    return _checked(Table(path, {n: list(map(plain, own)) for n, own in columns.items()}, lines))


def plain(cell: Any) -> Any:
    if cell is None or isinstance(cell, int | float):
        return None if cell != cell else cell
    return " ".join(str(cell).split()) or None


def _checked(table: Table) -> Table:
    if not table.lines:
        raise ZooError(f"{table.path} has no rows.")
    if len(table.columns) > MAX_COLUMNS:
        raise ZooError(f"{table.path} has over {MAX_COLUMNS:,} columns, which is the limit.")
    return table
