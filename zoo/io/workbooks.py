"""Reads a sheet of an Excel or OpenDocument workbook. `book.xlsx#Verbs` names the sheet."""

import logging
import re
from pathlib import Path
from typing import Any

from zoo.io.errors import ZooError

log = logging.getLogger(__name__)

_WORKBOOK = re.compile(r"(.*\.(?:xls[xmb]?|ods))(?:#([^/]+))?", re.IGNORECASE)


def is_workbook(path: str) -> bool:
    return bool(_WORKBOOK.fullmatch(path))


def local_file(path: str) -> Path:
    """Returns the file that a user's path stands for, without the name of a sheet."""
    return Path(parts[1] if (parts := _WORKBOOK.fullmatch(path)) else path).expanduser()


def sheet_lines(path: str) -> list[str]:
    """Returns a line for each row, with tabs between the cells, which are never quoted."""
    from python_calamine import CalamineError, CalamineWorkbook

    wanted, is_excel = _WORKBOOK.sub(r"\2", path), local_file(path).suffix.lower() != ".ods"
    with local_file(path).open("rb") as file:
        try:
            book = CalamineWorkbook.from_filelike(file)
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=is_excel)
                for name in book.sheet_names
            }
        except CalamineError as error:
            raise ZooError(
                f"{path} cannot be read as a workbook: {error}. Save it again, or as CSV."
            ) from None
    if not (filled := [name for name, sheet in sheets.items() if sheet.height]):
        raise ZooError(f"{path} is empty.")
    # A few lines in a single column are a note, such as a "Read me".
    tables = [name for name in filled if sheets[name].width > 1 or sheets[name].height > 10]
    if not wanted and len(tables) == 1 < len(filled):
        log.info("%s: reading the sheet %r.", path, wanted := tables[0])
    if wanted not in filled if wanted else len(filled) > 1:
        raise ZooError(
            f"{local_file(path)} has the sheets {', '.join(map(repr, filled))}. Name the one to "
            f"read, as in '{local_file(path)}#{(tables or filled)[0]}'."
        )
    sheet = sheets[wanted or filled[0]]
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges if is_excel else ():
        # A merged cell's value holds for all that it covers, unless it is a title or a heading.
        is_data = any("" not in row[left : right + 1] for row in rows[: min(top, 20)])
        if is_data and top < len(rows) and left < len(rows[top]):
            for row in rows[top : bottom + 1]:
                row[left : right + 1] = [rows[top][left]] * (min(right + 1, len(row)) - left)
    return ["\t".join(map(_as_text, row)).rstrip("\t") for row in rows]


def _as_text(cell: Any) -> str:
    # A spreadsheet shows 15 digits, and keeps whole numbers as floats.
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell).replace("\t", " ")
