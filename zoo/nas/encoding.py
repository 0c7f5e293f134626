"""Turns rows into a network's input, in the same way for training and prediction."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from unicodedata import normalize

import numpy as np
import torch
from torch import Tensor

from zoo.errors import ZooError, did_you_mean
from zoo.model import Rows

MAX_CATEGORIES, MAX_SEQUENCE = 5000, 200
_SYNONYMS = {"true": "1", "false": "0", "<na>": ""}  # the last is how pandas shows a gap
FARTHEST = 8.0  # standard deviations; a number beyond counts as that far


class Examples:
    """Each row has a few active input units. A sequence has one at each step, and ends last."""

    def __init__(self, units: Tensor, values: Tensor, labels: Tensor) -> None:
        self.units, self.values, self.labels = units, values, labels  # [rows, active], and [rows]

    def __len__(self) -> int:
        return len(self.units)

    def __getitem__(self, rows: Any) -> "Examples":
        rows = torch.as_tensor(rows, device=self.units.device)
        return Examples(*(own.index_select(0, rows) for own in vars(self).values()))

    def to(self, device: torch.device) -> "Examples":
        return Examples(*(own.to(device) for own in vars(self).values()))


def key(cell: Any) -> str:
    """Letter case and spacing do not tell categories apart. A missing cell is a category too."""
    if isinstance(cell, float):
        cell = None if math.isnan(cell) else int(cell) if cell.is_integer() else cell
    text = " ".join(normalize("NFC", "" if cell is None else str(cell)).casefold().split())
    text = _SYNONYMS.get(text, text)
    return text[:-2] if text.endswith(".0") and text[:-2].isdigit() else text


def build_vocabulary(rows: Rows, facts: Mapping[str, Any]) -> dict[str, Any]:
    if "columns" not in facts:
        raise ZooError("A found net learns from a table or from patterns, not from this data.")
    if "sequence" in facts["columns"].values() and len(facts["columns"]) > 1:
        raise ZooError("A sequence must be the only feature.")
    closed = {"closed": True} if facts.get("closed") else {}  # any other symbol is then a mistake
    columns = [
        {"name": name, "kind": kind, **_describe(kind, rows[name]), **closed}
        for name, kind in facts["columns"].items()
    ]
    counts = Counter(rows[facts["target"]])
    priors = [counts[label] / counts.total() for label in sorted(counts)]
    return {
        "target": facts["target"],
        "classes": sorted(counts),
        "priors": priors,
        "columns": columns,
    }


def _describe(kind: str, cells: Sequence[Any]) -> dict[str, Any]:
    if kind == "number":
        numbers = np.array(cells, float)
        known = numbers[~np.isnan(numbers)]
        if not len(known):
            return {"centre": 0.0, "scale": 1.0, "has_gaps": True}
        # A few wild values would otherwise squeeze all the others together.
        tame = known.clip(*np.quantile(known, [0.005, 0.995]))
        scale = tame.std() or known.std() or 1.0
        return {
            "centre": float(tame.mean()),
            "scale": float(scale),
            "has_gaps": len(known) < len(numbers),
        }
    counts: Counter[str] = Counter()
    for cell, count in Counter(cells).items():
        for own in [key(cell)] if kind == "category" else str(cell or "").split():
            counts[own] += count
    if kind == "category":
        return {"values": sorted(value for value, _ in counts.most_common(MAX_CATEGORIES))}
    symbols = {key(own): own for own, _ in counts.most_common(MAX_CATEGORIES)[::-1]}
    length = {"length": len(cells[0].split())} if kind == "slots" else {}
    return {"values": sorted(symbols.values()), **length}


class Encoder:
    def __init__(self, vocabulary: Mapping[str, Any]) -> None:
        self.columns, self.target = vocabulary["columns"], vocabulary["target"]
        self.classes = vocabulary["classes"]
        self.is_sequence = self.columns[0]["kind"] == "sequence"
        self._codes = [
            {key(v): n for n, v in enumerate(own.get("values", []))} for own in self.columns
        ]
        self._starts = np.cumsum([0, *map(_width, self.columns)]).tolist()
        self.inputs = self._starts[-1]
        self.outputs = len(self.classes) if len(self.classes) > 2 else 1

    def encode(self, rows: Rows) -> tuple[Examples, dict[int, str]]:
        """Also gives, by row, why some cannot be read."""
        errors: dict[int, str] = {}
        parts = []
        for column, codes, start in zip(self.columns, self._codes, self._starts, strict=False):
            if column["name"] not in rows:
                raise ZooError(
                    f"The rows lack the column {column['name']!r}, which the model needs."
                )
            read = {"number": _numbers, "category": _categories}.get(column["kind"], _symbols)
            parts += [
                (start + own, values)
                for own, values in read(rows[column["name"]], column, codes, errors)
            ]
        units, values = (
            np.stack(own, 1, dtype=kind)
            for own, kind in zip(zip(*parts, strict=True), (np.int32, np.float32), strict=True)
        )
        return Examples(
            *map(torch.as_tensor, (units, values, np.zeros(len(units), np.int64)))
        ), errors

    def labelled(self, rows: Rows) -> Examples:
        examples, errors = self.encode(rows)
        for row, error in errors.items():
            raise ZooError(f"Row {row + 1}: {error}")
        if self.target not in rows:
            raise ZooError(f"The rows lack the model's target, {self.target!r}.")
        classes = {key(label): number for number, label in enumerate(self.classes)}
        codes = {label: classes.get(key(label)) for label in set(rows[self.target])}
        for label in (label for label, code in codes.items() if code is None):
            raise ZooError(
                f"{label!r} in {self.target!r} is none of the model's classes, {self.classes}."
            )
        examples.labels = torch.as_tensor(
            np.array([codes[own] for own in rows[self.target]], np.int64)
        )
        return examples


def _width(column: Mapping[str, Any]) -> int:
    if column["kind"] == "number":
        return 1 + column["has_gaps"]
    return max(1, len(column["values"])) * column.get("length", 1)


Active = Iterator[tuple[np.ndarray, np.ndarray]]  # a unit and its value in each row


def _numbers(cells: Sequence[Any], column: Any, codes: Any, errors: dict[int, str]) -> Active:
    numbers = np.full(len(cells), np.nan)
    for row, cell in enumerate(cells):
        try:
            numbers[row] = math.nan if cell is None else float(cell)
        except (TypeError, ValueError, OverflowError):
            if key(cell) not in ("", "na", "n/a", "null", "?"):
                errors[row] = f"{column['name']} must be a number, not {str(cell)[:40]!r}."
    scaled = ((numbers - column["centre"]) / column["scale"]).clip(-FARTHEST, FARTHEST)
    yield np.zeros(len(cells), int), np.nan_to_num(scaled)
    if column["has_gaps"]:
        yield np.ones(len(cells), int), np.isnan(numbers)


def _categories(cells: Sequence[Any], column: Any, codes: Any, errors: dict[int, str]) -> Active:
    """One that training never saw turns no unit on."""
    texts = {cell: codes.get(key(cell), -1) for cell in {c for c in cells if isinstance(c, str)}}
    units = np.array(
        [texts[c] if isinstance(c, str) else codes.get(key(c), -1) for c in cells], int
    )
    yield units.clip(0), units >= 0


def _symbols(cells: Sequence[Any], column: Any, codes: Any, errors: dict[int, str]) -> Active:
    length, patterns = column.get("length"), []
    for row, cell in enumerate(cells):
        symbols = key(cell).split()
        if len(symbols) != length if length else not 0 < len(symbols) <= MAX_SEQUENCE:
            errors[row] = (
                f"The pattern has {len(symbols)} symbols, and this net reads "
                f"{length or f'1 to {MAX_SEQUENCE}'}."
            )
        elif column.get("closed") and (
            unknown := [own for own in str(cell).split() if key(own) not in codes]
        ):
            hint = (
                did_you_mean(unknown[0][:40], column["values"])
                or f" Use {', '.join(column['values'])}."
            )
            errors[row] = f"There is no category {unknown[0][:40]!r}.{hint}"
        patterns.append([] if row in errors else [codes.get(own, -1) for own in symbols])
    steps = length or max([1, *map(len, patterns)])
    units = np.array([[-2] * (steps - len(own)) + own for own in patterns], int).reshape(-1, steps)
    for step, own in enumerate(units.T):
        # A value of -1 marks the steps before a sequence begins.
        yield own.clip(0) + (step * len(codes) if length else 0), (own >= 0) * 1.0 - (own == -2)
