"""Writes files that are whole or not there, and tables that are safe in a spreadsheet."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from zoo.io.errors import ZooError

if TYPE_CHECKING:
    from pandas import DataFrame

_FORMULA_STARTS = ("=", "+", "-", "@")


def unused(name: str, overwrite: bool) -> Path:
    if (path := Path(name).expanduser()).exists() and not overwrite:
        raise ZooError(f"{path} exists. Add --overwrite to replace it.")
    return path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a file to write, which then takes the place of `path` in one step."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.partial")
    try:
        yield partial
        with partial.open("ab") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_csv(table: DataFrame, path: Path) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""

    def guarded(cell: Any) -> Any:
        is_formula = isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS)
        return f"'{cell}" if is_formula else cell

    table = table.rename(columns=guarded)
    for name in table.select_dtypes(exclude=["number", "bool"]):
        table[name] = table[name].map(guarded)
    # Excel reads UTF-8 only after a BOM.
    text = table.to_csv(index=False, float_format="%.6g", lineterminator="\n")
    with replacing(path) as partial:
        partial.write_text(text, "ascii" if text.isascii() else "utf-8-sig", "backslashreplace")
