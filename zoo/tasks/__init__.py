"""Each task's rows, result types and scores. This file imports nothing heavy."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from zoo.io.errors import ZooError
from zoo.tasks import morphology, parsing, table

Rows = Mapping[str, Sequence[Any]]  # plain rows, column by column

_TASKS = {"morphology": morphology, "parsing": parsing, "table": table}
UNITS: dict[str, str] = {name: task.UNIT for name, task in _TASKS.items()}
MEANINGS: dict[str, dict[str, str]] = {name: task.MEANINGS for name, task in _TASKS.items()}
HEADLINES: list[tuple[str, str]] = [pair for task in _TASKS.values() for pair in task.HEADLINES]


def is_count(metric: str) -> bool:
    """Tells whether the metric is the number of items that were scored."""
    return metric.endswith(tuple(UNITS.values()))


def check_columns(task: str, rows: Rows, source: str) -> None:
    """Refuses the rows of another task."""
    needed: set[str] = getattr(_TASKS.get(task), "COLUMNS", set())
    if missing := needed - rows.keys():
        raise ZooError(f"{source} is not a corpus for {task}: it has no column {min(missing)!r}.")


def count_rows(rows: Rows) -> int:
    return len(next(iter(rows.values()), ()))


def select_rows(rows: Rows, indices: Sequence[int]) -> dict[str, list[Any]]:
    return {name: [column[index] for index in indices] for name, column in rows.items()}


def to_records(rows: Rows) -> list[dict[str, Any]]:
    """Turns columns into one dict for each row."""
    return [dict(zip(rows, cells, strict=True)) for cells in zip(*rows.values(), strict=True)]


def to_columns(records: Iterable[Mapping[str, Any]]) -> dict[str, list[Any]]:
    """Turns one dict for each row into columns. The first row names them."""
    records = list(records)
    return {name: [record[name] for record in records] for name in (records[0] if records else ())}
