"""Reads the argument of `predict` as a list of inputs."""

from collections.abc import Iterable, Mapping
from typing import Any

from zoo.io.errors import ZooError


def list_inputs(inputs: Any, noun: str) -> list[Any]:
    """Returns the items of a list, Series or array, or the cells of a table of one column.

    Iterating over a string, a dict or a DataFrame would give letters, keys or column names.
    `noun` names the inputs in a refusal, such as "words".
    """
    wanted = f"predict takes a list of {noun}"
    if isinstance(inputs, str):
        raise ZooError(f"{wanted}: predict([{inputs[:40]!r}]).")
    shape: tuple[int, ...] = getattr(inputs, "shape", (0,))
    if hasattr(inputs, "iloc") and len(shape) == 2:
        if shape[1] != 1:
            raise ZooError(f"{wanted}, and this table has {shape[1]} columns. Give one of them.")
        return list(inputs.iloc[:, 0])
    is_list = isinstance(inputs, Iterable) and len(shape) > 0
    if not is_list or isinstance(inputs, Mapping | bytes | bytearray):
        raise ZooError(f"{wanted}, not {type(inputs).__name__}.")
    if hasattr(inputs, "tolist"):
        return (inputs[:, 0] if shape[1:] == (1,) else inputs).tolist()
    return list(inputs)
