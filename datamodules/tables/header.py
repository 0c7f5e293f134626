"""Tells a data table's header from its rows, for the whole reader and the stream alike."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from datamodules.table import Row
from datamodules.tables.numbers import is_number
from zoo.io.errors import ZooError
from zoo.io.numbers import GAPS

log = logging.getLogger(__name__)

ROWS_TO_JUDGE_BY = 3  # rows under the first that show whether it holds units or a row name
_TOTALS = {"Total", "Totals", "Total:", "TOTAL", "TOTALS", "Grand Total", "Sum", "SUM"}
_BRACKETED = re.compile(r"[(\[].*[)\]]")


def find_header(rows: Sequence[Row], path: str) -> int:
    """Returns the header's place. A title or a note above it has fewer cells than most rows."""
    usual = Counter(len(row.cells) for row in rows[:1000]).most_common(1)[0][0]
    place = next(place for place, row in enumerate(rows) if len(row.cells) >= usual)
    if not _is_data(rows[place], rows[place + 1 : place + 201]):
        return place
    if place and len(rows[place - 1].cells) == usual - 1:
        return place - 1
    raise ZooError(
        f"{path}, line {rows[place].line}: found data in the place of the header. Add a line "
        "above it with a name for each column."
    )


def _is_data(row: Row, below: Sequence[Row]) -> bool:
    """Tells whether some cells fit their columns, and none stands out as a name would."""
    fits, below = False, [other for other in below if other.cells != row.cells]
    for column, cell in enumerate(row.cells):
        values = _column(below, column)
        counts = Counter(values)
        if cell.lower() in GAPS:
            continue
        if is_number(cell) or cell in counts:
            fits = True
        elif _are_numbers(values[:20]) or sum(n == 1 for n in counts.values()) <= len(values) / 20:
            return False
    return fits


def _column(rows: Sequence[Row], column: int) -> list[str]:
    cells = (row.cells[column] for row in rows if column < len(row.cells))
    return [cell for cell in cells if cell.lower() not in GAPS]


def _are_numbers(cells: Sequence[str]) -> bool:
    return sum(map(is_number, cells)) > len(cells) / 2


def column_names(header: Row, first_rows: Sequence[Row], separator: str) -> list[str]:
    """Names unnamed columns by number. R leaves the column of row names out of its header."""
    rows = [row.cells for row in first_rows if any(row.cells)]
    has_row_names = (
        (len(rows) > 1 or [cells[0] for cells in rows] == ["1"])
        and all(len(cells) == len(header.cells) + 1 for cells in rows)
        and len({cells[0] for cells in rows}) == len(rows)
        and not (separator == "," and _may_be_cut(rows))
    )
    cells = [""] * has_row_names + header.cells
    return [cell or f"column {number}" for number, cell in enumerate(cells, 1)]


def _may_be_cut(rows: Sequence[list[str]]) -> bool:
    """Tells whether unquoted decimal commas, and not row names, could make the rows too long."""
    are_counted = [cells[0] for cells in rows] == ["1", "2", "3", "4"]
    return all(
        any(
            whole.lstrip("-").isdigit() and fraction.isdigit()
            for whole, fraction in pairwise(cells[are_counted:])
        )
        for cells in rows
    )


def may_be_units(cell: str, is_numeric: bool) -> bool:
    """Tells whether a first row with this cell needs a look at the rows below it."""
    if cell.lower() in GAPS or _BRACKETED.fullmatch(cell):
        return True
    return is_numeric and not is_number(cell)


def skips_units(row: Row, below: Sequence[Row], path: str) -> bool:
    """Tells, with a note, whether the row under the header has words where others have numbers."""
    words = {column: cell for column, cell in enumerate(row.cells) if cell.lower() not in GAPS}
    if any(
        is_number(cell) or re.fullmatch(r"(?i)[-+]?inf(inity)?|#.+", cell) for cell in row.cells
    ):
        return False
    units = [column for column in words if _are_numbers(_column(below, column))]
    rest = [cell for column, cell in words.items() if column not in units]
    recurs = any(words[column] in _column(below, column) for column in words)
    if not units or recurs or (len(units) < 2 and not all(map(_BRACKETED.fullmatch, rest))):
        return False
    log.info("%s, line %d: leaving out a row of units.", path, row.line)
    return True


def is_totals(cells: Sequence[str]) -> bool:
    """Tells whether the row has some numbers, and no other text than a word such as Total."""
    if _TOTALS.isdisjoint(cells):
        return False
    filled = [cell for cell in cells if cell.lower() not in GAPS]
    return 0 < sum(map(is_number, filled)) == len(filled) - 1


def row_fault(row: Row, width: int, separator: str) -> str:
    """Says why a row cannot be read, if so. A tab-separated file need not quote at all."""
    if row.bad_quotes and separator != "\t":
        return row.bad_quotes
    if len(row.cells) > width:
        counts = f"{len(row.cells)} cells, and the header has {width}."
        return f"{counts} Name every column, and quote a cell that holds {separator!r}."
    return ""


def repeats(cells: list[str], header: list[str]) -> bool:
    """Joined files repeat their header. In a single column, the name may as well be a value."""
    return cells == header and len(header) > 1
