"""Takes rows as users give them: dicts, a pandas frame, or the bare values of a single column."""

from collections.abc import Mapping
from typing import Any

from zoo.io.errors import ZooError, did_you_mean
from zoo.nas.encoding import key
from zoo.tasks import Rows


def as_columns(inputs: Any, names: list[str]) -> tuple[Rows, dict[int, str]]:
    """Also gives, by row, why some are refused."""
    if isinstance(inputs, str | Mapping):
        raise ZooError("predict takes a list of rows: predict([row]).")
    if hasattr(inputs, "columns") and hasattr(inputs, "to_dict"):
        inputs = inputs.to_dict("records")
    rows = [_cells(row, names) for row in inputs]
    refused = {number: own for number, own in enumerate(rows) if isinstance(own, str)}
    for number in refused:
        rows[number] = [None] * len(names)
    return {name: [own[place] for own in rows] for place, name in enumerate(names)}, refused


def _cells(row: Any, names: list[str]) -> list[Any] | str:
    """Or why the row is refused."""
    if not isinstance(row, dict) and (isinstance(row, str) or not isinstance(row, Mapping)):
        return [row] if len(names) == 1 else f"A row is a dict with {', '.join(names[:20])}."
    if all(map(row.__contains__, names)):
        return list(map(row.__getitem__, names))
    folded = {key(name): cell for name, cell in row.items()}
    for name in (own for own in names if key(own) not in folded):
        hint = did_you_mean(name, map(str, row.keys() - names)).replace("Did you mean", "Is it")
        return f"The row has no {name!r}.{hint or ' For a missing value, give None.'}"
    return [folded[key(name)] for name in names]
