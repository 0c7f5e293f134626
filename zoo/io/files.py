"""Writes files that are whole or not there, and tables that are safe in a spreadsheet."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from zoo.io.errors import ZooError

if TYPE_CHECKING:
    from pandas import DataFrame

_FORMULA_STARTS = ("=", "+", "-", "@")

Inputs = Iterable[str | os.PathLike[str] | None]


def input_files(inputs: Inputs) -> list[Path]:
    """Returns the files among the inputs. A folder stands for the model or the corpus in it."""
    paths = [Path(os.path.expanduser(path)) for path in inputs if path]
    for folder in filter(os.path.isdir, paths.copy()):
        if (folder / "model.safetensors").exists():  # figures and exports may lie beside a model
            paths += [folder / name for name in ("config.json", "model.safetensors", "README.md")]
        else:
            paths += [*folder.glob("*"), *folder.glob("data/*")]
    return list(filter(os.path.isfile, paths))


def is_among(path: Path, files: Iterable[Path]) -> bool:
    """Tells whether it is one of the files, under any name or link."""
    return path.exists() and any(file.exists() and path.samefile(file) for file in files)


def check_not_input(path: Path, inputs: Iterable[Path]) -> None:
    if is_among(path, inputs):
        raise ZooError(
            f"{path} is an input of this run, and saving would remove it. Choose another output."
        )


def output_file(name: str, overwrite: bool, inputs: Inputs) -> Path:
    """Checks a single file that the user has named as the output."""
    path = Path(name).expanduser()
    check_not_input(path, input_files(inputs))
    if path.exists() and not overwrite:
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
    with replacing(path) as partial:
        partial.write_bytes(csv_bytes(table))


def csv_bytes(table: DataFrame) -> bytes:
    """Any text that a spreadsheet would run as a formula gets an apostrophe before it."""

    def guarded(cell: Any) -> Any:
        is_formula = isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS)
        return f"'{cell}" if is_formula else cell

    table = table.rename(columns=guarded)
    for name in table.select_dtypes(exclude=["number", "bool"]):
        table[name] = table[name].map(guarded)
    # Excel reads UTF-8 only after a BOM.
    text = table.to_csv(index=False, float_format="%.6g", lineterminator="\n")
    return text.encode("ascii" if text.isascii() else "utf-8-sig", "backslashreplace")
