"""Builds a found net's vocabulary, and turns rows into arrays by it. It needs only NumPy."""

import json
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from zoo.io.errors import ZooError, at_most
from zoo.nas.categories import spelling
from zoo.nas.columns import KINDS, Column, Errors, Slots, read_numbers
from zoo.nas.encodings import QuantileColumn
from zoo.nas.genome import Shape
from zoo.nas.outcomes import Amounts, Classes
from zoo.tasks import Rows

log = logging.getLogger(__name__)

MAX_CELLS = 5000
MAX_VOCABULARY_BYTES = 30_000_000  # a larger config.json could not be loaded again
_KEPT_FACTS = "decimal_mark", "group"


class LabelledRows(NamedTuple):
    units: np.ndarray  # [rows, slots]
    values: np.ndarray  # [rows, slots]
    labels: np.ndarray  # [rows]


def refuse_first(errors: Errors) -> None:
    for row, error in errors.items():
        raise ZooError(f"Row {row + 1}: {error}")


def build_vocabulary(
    rows: Rows, facts: Mapping[str, Any], is_recurrent: bool = False
) -> dict[str, Any]:
    """Describes the training rows. Unless `facts` names the columns, all are used."""
    target, decimal_mark = facts.get("target", "label"), facts.get("decimal_mark")
    if target not in rows or len(rows) < 2:
        raise ZooError(
            "A found net learns from a table or from patterns, with a target column. For rows of "
            "your own, name it: build_vocabulary(rows, facts={'target': ...})."
        )
    kinds = facts.get("columns") or {
        name: "sequence" if is_recurrent else _kind_of(cells, decimal_mark, len(rows) == 2)
        for name, cells in rows.items()
        if name not in (target, facts.get("group"))
    }
    if "sequence" in kinds.values() and len(kinds) > 1:
        raise ZooError("A sequence must be the only feature.")
    closed = {"closed": True} if facts.get("closed") else {}
    columns = [
        {"name": name, "kind": kind, **KINDS[kind].describe(rows[name], decimal_mark), **closed}
        for name, kind in kinds.items()
    ]
    for entry in (entry for entry in columns if "merged" in entry):
        pairs = [f"{rare!r} as {usual!r}" for rare, usual in entry["merged"].items()]
        log.info("Column %r: reading %s.", entry["name"], ", ".join(pairs[:10]))
    is_fractional = any(isinstance(cell, float) and cell % 1 > 0 for cell in rows[target])
    task = facts.get("task") or ("regression" if is_fractional else "classification")
    outcome = Amounts if task == "regression" else Classes
    vocabulary = {"target": target, **outcome.describe(rows[target]), "columns": columns}
    return _within_limit(vocabulary | {key: facts[key] for key in _KEPT_FACTS if facts.get(key)})


def _kind_of(cells: Sequence[Any], decimal_mark: str | None, is_alone: bool) -> str:
    if 2 * np.isinf(read_numbers(cells, decimal_mark)).sum() < len(cells):
        return "number"
    lengths = {len(spelling(cell).split()) for cell in set(cells)}
    return "slots" if is_alone and len(lengths) == 1 and min(lengths) > 1 else "category"


def _within_limit(vocabulary: dict[str, Any]) -> dict[str, Any]:
    size = len(json.dumps(vocabulary, ensure_ascii=False).encode())
    at_most(MAX_VOCABULARY_BYTES, size, "bytes in the names of the categories")
    return vocabulary


class TableCodec:
    """Lays the columns' input units side by side, and holds the target as its `outcome`."""

    def __init__(self, vocabulary: Mapping[str, Any]) -> None:
        self.vocabulary = vocabulary
        self.outcome = Amounts(vocabulary) if "amounts" in vocabulary else Classes(vocabulary)
        self.target, self.decimal_mark = vocabulary["target"], vocabulary.get("decimal_mark")
        if self.decimal_mark not in (None, ".", ","):
            raise ZooError("The decimal mark must be a point or a comma.")
        self.kinds = {str(entry["name"]): entry["kind"] for entry in vocabulary["columns"]}
        self.columns = [
            (QuantileColumn if {"knots", "edges"} & {*entry} else KINDS[entry["kind"]])(
                entry, self.decimal_mark
            )
            for entry in vocabulary["columns"]
        ]
        cells = sum(entry.get("length", 1) for entry in vocabulary["columns"])
        at_most(MAX_CELLS, cells, "cells in a row")
        *self.starts, inputs = np.cumsum([0, *(column.width for column in self.columns)]).tolist()
        is_sequence = vocabulary["columns"][0]["kind"] == "sequence"
        self.shape = Shape(inputs, self.outcome.outputs, is_sequence)

    def facts(self) -> dict[str, Any]:
        """Returns what a reader of tables must know, to read them as in training."""
        kept = {key: self.vocabulary[key] for key in _KEPT_FACTS if key in self.vocabulary}
        return {"target": self.target, "columns": self.kinds, **self.outcome.facts(), **kept}

    def grown(self, rows: Rows) -> dict[str, Any]:
        """Returns the vocabulary with room for what is new in these rows."""
        columns = [column.grown(self._cells(rows, column.name)) for column in self.columns]
        outcome = self.outcome.grown(self._cells(rows, self.target))
        return _within_limit({**self.vocabulary, **outcome, "columns": columns})

    def unit_names(self) -> list[tuple[str, str]]:
        """Returns the column and the name of each input unit."""
        return [(column.name, name) for column in self.columns for name in column.unit_names()]

    def encode(self, rows: Rows) -> tuple[Slots, Errors]:
        errors: Errors = {}
        parts = [column.encode(self._cells(rows, column.name), errors) for column in self.columns]
        is_unknown = np.concatenate([part.is_unknown for part in parts], 1)
        return Slots(*self._joined(part[:2] for part in parts), is_unknown), errors

    def inputs(self, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        """Encodes rows for training or scoring, where an unknown value counts as no evidence."""
        slots, errors = self.encode(rows)
        for row, error in errors.items():  # its number would not be its line in the user's file
            cells = {name: rows[name][row] for name in self.kinds}
            raise ZooError(f"{error} The row is {str(cells)[:200]}.")
        return slots.units, slots.values

    def labelled(self, rows: Rows) -> LabelledRows:
        return LabelledRows(*self.inputs(rows), self.outcome.encode(self._cells(rows, self.target)))

    def sample(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Returns the units and values of made-up rows, whose cells are drawn one by one."""
        return self._joined(column.sample(count, rng) for column in self.columns)

    def spans(self) -> Iterator[tuple[Column, int, slice]]:
        """Yields each column with its first input unit, and its slots in an encoded row."""
        slot = 0
        for column, start in zip(self.columns, self.starts, strict=True):
            yield (
                column,
                start,
                slice(slot, None if self.shape.is_sequence else slot + column.slots),
            )
            slot += column.slots

    def _joined(self, parts: Iterable[tuple[Any, Any]]) -> tuple[np.ndarray, np.ndarray]:
        units, values = zip(*parts, strict=True)
        shifted = [start + part for start, part in zip(self.starts, units, strict=True)]
        return (
            np.concatenate(shifted, 1, dtype=np.int32),
            np.concatenate(values, 1, dtype=np.float32),
        )

    @staticmethod
    def _cells(rows: Rows, name: str) -> Sequence[Any]:
        if name not in rows:
            raise ZooError(f"The rows lack the column {name!r}, which the model needs.")
        return rows[name]
