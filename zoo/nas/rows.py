"""Takes rows as users give them: dicts, a pandas frame, or the bare values of a single column."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from zoo.io.errors import ZooError, did_you_mean
from zoo.nas.categories import spelling
from zoo.tasks import Rows


def as_columns(inputs: Any, names: list[str]) -> tuple[Rows, dict[int, str]]:
    """Returns the named columns, and why some rows are refused. A refused row is all gaps."""
    if isinstance(inputs, str | Mapping):
        raise ZooError("predict takes a list of rows: predict([row]).")
    is_frame = hasattr(inputs, "columns") and hasattr(inputs, "to_dict")
    given = inputs.to_dict("records") if is_frame else list(inputs)
    kinds = set(map(type, given))
    if kinds == {str} and len(names) == 1:
        return {names[0]: given}, {}
    if kinds == {dict}:
        with suppress(KeyError):
            return {name: [row[name] for row in given] for name in names}, {}
    rows = [_cells(row, names) for row in given]
    refused = {number: row for number, row in enumerate(rows) if isinstance(row, str)}
    for number in refused:
        rows[number] = [None] * len(names)
    return {name: [row[place] for row in rows] for place, name in enumerate(names)}, refused


def _cells(row: Any, names: list[str]) -> list[Any] | str:
    """Returns the row's cells, or why it is refused. Its keys may be in another letter case."""
    if not isinstance(row, Mapping):
        return [row] if len(names) == 1 else f"A row is a dict with {', '.join(names[:20])}."
    if all(map(row.__contains__, names)):
        return list(map(row.__getitem__, names))
    keys = {spelling(key).casefold(): key for key in row if key not in names}
    cells = []
    for name in names:
        if (key := name if name in row else keys.get(spelling(name).casefold())) is None:
            hint = did_you_mean(name, map(str, keys.values())).replace("Did you mean", "Is it")
            return f"The row has no {name!r}.{hint or ' For a missing value, give None.'}"
        cells.append(row[key])
    return cells
