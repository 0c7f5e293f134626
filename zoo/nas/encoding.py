"""Turns rows into a network's input, in the same way for training and prediction."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any
from unicodedata import normalize

import numpy as np
import torch
from torch import Tensor

from zoo.io.errors import ZooError, at_most, did_you_mean
from zoo.tasks import Rows

MAX_CATEGORIES, MAX_SEQUENCE, MAX_CLASSES, MAX_CELLS = 5000, 200, 100, 5000
_SYNONYMS = {"true": "1", "false": "0", "<na>": ""}  # the last is how pandas shows a gap
LEAST_SPAN = 8
FARTHEST = 8.0  # standard deviations; a number beyond counts as that far


class Examples:
    """Each row has a few active input units. A sequence has one at each step, and ends last."""

    def __init__(self, units: Tensor, values: Tensor, labels: Tensor) -> None:
        self.units, self.values, self.labels = units, values, labels  # [rows, active], and [rows]

    def __len__(self) -> int:
        return len(self.units)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.units), self.units.shape[1]

    def __getitem__(self, rows: Any) -> "Examples":
        rows = torch.as_tensor(rows, device=self.units.device)
        return Examples(*(own.index_select(0, rows) for own in vars(self).values()))

    def spans(self) -> Tensor:
        """The steps that each sequence needs, rounded up to one of a few lengths."""
        lengths = (self.values >= 0).sum(1).clamp(min=LEAST_SPAN)
        return lengths.log2().ceil().exp2().round().long().clamp(max=self.units.shape[1])

    def trimmed(self) -> "Examples":
        """Sequences, without the padding that a longer one elsewhere gave them."""
        span = int(self.spans().max())
        return Examples(self.units[:, -span:], self.values[:, -span:], self.labels)

    def to(self, device: torch.device | str) -> "Examples":
        return Examples(*(own.to(device) for own in vars(self).values()))


def key(cell: Any) -> str:
    """Letter case and spacing do not tell categories apart. A missing cell is a category too."""
    if isinstance(cell, float):
        cell = None if math.isnan(cell) else int(cell) if cell.is_integer() else cell
    text = " ".join(normalize("NFC", "" if cell is None else str(cell)).casefold().split())
    text = _SYNONYMS.get(text, text)
    return text[:-2] if text.endswith(".0") and text[:-2].isdigit() else text


def refuse_first(errors: Mapping[int, str]) -> None:
    for row, error in errors.items():
        raise ZooError(f"Row {row + 1}: {error}")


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


def with_new_categories(vocabulary: Mapping[str, Any], rows: Rows) -> dict[str, Any]:
    """They follow each column's old ones. Fixed slots have no room for more."""
    columns = []
    for column in vocabulary["columns"]:
        if column["kind"] in ("category", "sequence") and not column.get("closed"):
            known, found = (
                {*map(key, column["values"])},
                _describe(column["kind"], rows[column["name"]]),
            )
            values = column["values"] + [own for own in found["values"] if key(own) not in known]
            column = column | {"values": values[:MAX_CATEGORIES]}
        columns.append(column)
    return {**vocabulary, "columns": columns}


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
        self.priors = np.array(vocabulary["priors"], float)
        if self.priors.shape != (len(self.classes),) or not (self.priors > 0).all():
            raise ZooError("Each class needs a share of the rows above 0.")
        at_most(MAX_CLASSES, len(self.classes), "classes")
        at_most(MAX_CELLS, sum(own.get("length", 1) for own in self.columns), "cells in a row")
        self.kinds = {str(column["name"]): column["kind"] for column in self.columns}
        if any(
            own not in ("number", "category", "slots", "sequence") for own in self.kinds.values()
        ):
            raise ZooError("A column is of an unknown kind.")
        if not all(isinstance(v, str) for own in self.columns for v in own.get("values", [])):
            raise ZooError("A column's values must be text.")
        self.is_sequence = self.columns[0]["kind"] == "sequence"
        self._codes = [
            {key(v): n for n, v in enumerate(own.get("values", []))} for own in self.columns
        ]
        self.starts = np.cumsum([0, *map(_width, self.columns)]).tolist()
        self.inputs = self.starts[-1]
        self.outputs = len(self.classes) if len(self.classes) > 2 else 1

    def encode(self, rows: Rows) -> tuple[Examples, dict[int, str]]:
        """Also gives, by row, why some cannot be read."""
        errors: dict[int, str] = {}
        parts = []
        for column, codes, start in zip(self.columns, self._codes, self.starts, strict=False):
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

    @staticmethod
    def numbers(
        cells: Sequence[Any], name: str = "", errors: dict[int, str] | None = None
    ) -> np.ndarray:
        """NaN for a gap. Adds to `errors` the rows that hold something else."""
        with suppress(TypeError, ValueError, OverflowError):
            if (numbers := np.array(cells, float)).ndim == 1:
                return numbers
        numbers = np.full(len(cells), np.nan)
        for row, cell in enumerate(cells):
            try:
                numbers[row] = math.nan if cell is None else float(cell)
            except (TypeError, ValueError, OverflowError):
                if errors is not None and key(cell) not in ("", "na", "n/a", "null", "?"):
                    errors[row] = f"{name} must be a number, not {str(cell)[:40]!r}."
        return numbers

    def labelled(self, rows: Rows) -> Examples:
        examples, errors = self.encode(rows)
        refuse_first(errors)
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
    numbers = Encoder.numbers(cells, column["name"], errors)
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
    length, texts = column.get("length"), ["" if cell is None else str(cell) for cell in cells]
    patterns: dict[str, list[int]] = {text: [] for text in texts}
    problems = {}
    for text in patterns:
        symbols = ("" if text == "nan" else key(text)).split()
        if len(symbols) != length if length else not 0 < len(symbols) <= MAX_SEQUENCE:
            problems[text] = (
                f"The pattern has {len(symbols)} symbols, and this net reads "
                f"{length or f'1 to {MAX_SEQUENCE}'}."
            )
        elif -1 in (numbers := [codes.get(own, -1) for own in symbols]) and column.get("closed"):
            unknown, known = text.split()[numbers.index(-1)][:40], column["values"]
            hint = did_you_mean(unknown, known) or f" Use {', '.join(known)}."
            problems[text] = f"There is no category {unknown!r}.{hint}"
        else:
            patterns[text] = numbers
    errors.update((row, problems[text]) for row, text in enumerate(texts) if text in problems)
    steps, distinct = length or max([1, *map(len, patterns.values())]), {}
    units = np.full((len(patterns), steps), -2, np.int32)
    for row, (text, own) in enumerate(patterns.items()):
        distinct[text], units[row, steps - len(own) :] = row, own
    units = units[[distinct[text] for text in texts]]
    for step, own in enumerate(units.T):
        # A value of -1 marks the steps before a sequence begins.
        yield own.clip(0) + (step * len(codes) if length else 0), (own >= 0) * 1.0 - (own == -2)
