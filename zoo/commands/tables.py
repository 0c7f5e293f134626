"""Reads a table as a trained model needs it."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from datamodules.tables.reader import Table, read_table, table_from_lines
from datamodules.text import read_lines


def _selected(model: Any, table: Table, labelled: bool) -> dict[str, list[Any]]:
    """Without labels, a cell that is no number is left for the model to refuse, with its row."""
    columns = model.encoder.columns
    names = [column["name"] for column in columns] + [model.encoder.target] * labelled
    numeric = {column["name"] for column in columns if column["kind"] == "number"}
    return table.select(names, numeric, lenient=not labelled)


def read_labelled(model: Any, path: str) -> dict[str, list[Any]]:
    return _selected(model, read_table(path), labelled=True)


def table_inputs(model: Any, texts: list[str], path: str | None) -> Iterator[list[Any]]:
    """A text is a JSON object or a pattern. Patterns may also come one a line, without a header."""
    if texts:
        yield list(map(_row, texts))
    if path is None:
        return
    first = model.encoder.columns[0]
    if first["kind"] in ("slots", "sequence") and not path.lower().endswith((".parquet", ".pq")):
        lines = list(read_lines(path))
        if not any(first["name"].casefold() in line.casefold() for line in lines[:10]):
            yield from [lines] if lines else []
            return
        table = table_from_lines(lines, path, keep_empty=True)
    else:
        table = read_table(path, keep_empty=True)
    if table.records is not None:  # the model refuses any that lacks a column
        yield table.records
        return
    columns = _selected(model, table, labelled=False)
    yield [dict(zip(columns, own, strict=True)) for own in zip(*columns.values(), strict=True)]


def _row(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        if text.lstrip().startswith("{"):
            return json.loads(text)
    return text
