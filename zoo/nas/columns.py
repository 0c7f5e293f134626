"""The kinds of column, each of which turns its cells into the activity of some input units.

A cell fills one or more slots. A slot names one of the column's input units, and gives it a value.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from zoo.io.errors import did_you_mean
from zoo.io.numbers import read_number
from zoo.nas.categories import UNKNOWN, Categories, as_texts, case_twins, spelling
from zoo.tasks.table.results import UnknownValue
from zoo.tasks.table.spellings import rare_spellings

MAX_CATEGORIES, MAX_SEQUENCE = 5000, 200
FARTHEST = 8.0  # standard deviations; a number beyond counts as that far
QUANTILES = np.linspace(0, 1, 21)
PADDING = -1.0  # the value of the steps before a sequence begins
_NORMAL_QUANTILES = np.array([NormalDist().inv_cdf(share) for share in QUANTILES.clip(0.01, 0.99)])

Entry = dict[str, Any]  # what the vocabulary stores for a column
Errors = dict[int, str]  # why some rows are refused, by row


class Slots(NamedTuple):
    """Each array is [rows, slots]. A value that training never saw turns no unit on."""

    units: np.ndarray
    values: np.ndarray
    is_unknown: np.ndarray


class Column:
    width: int  # its input units
    slots = 1

    def __init__(self, entry: Mapping[str, Any], decimal_mark: str | None) -> None:
        self.entry, self.name, self.decimal_mark = dict(entry), str(entry["name"]), decimal_mark

    @classmethod
    def describe(cls, cells: Sequence[Any], decimal_mark: str | None) -> Entry:
        """Returns what the vocabulary keeps of these training cells."""
        raise NotImplementedError

    def grown(self, cells: Sequence[Any]) -> Entry:
        """Returns the entry with room for these cells. The old units keep their meaning."""
        raise NotImplementedError

    def unit_names(self) -> list[str]:
        raise NotImplementedError

    def encode(self, cells: Sequence[Any], errors: Errors) -> Slots:
        raise NotImplementedError

    def known(self, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Returns units and values like training's. Shares from 0 to 1 run through them all."""
        raise NotImplementedError

    def sample(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Returns the units and values of made-up cells."""
        return self.known(rng.random((count, self.slots)))

    def explain(self, cell: Any) -> tuple[list[UnknownValue], Any]:
        """Returns what is unknown in the cell, and the nearest cell with nothing unknown."""
        raise NotImplementedError


def read_numbers(cells: Sequence[Any], decimal_mark: str | None) -> np.ndarray:
    """Returns NaN for a gap, and infinity for a cell that is no finite number."""
    if not any(issubclass(kind, str) for kind in set(map(type, cells))):
        with suppress(TypeError, ValueError, OverflowError):
            if (numbers := np.array(cells, float)).ndim == 1:
                return numbers
    readings = (read_number(cell, decimal_mark) for cell in cells)
    return np.array([np.inf if number is None else number for number in readings], float)


class NumberColumn(Column):
    """One unit has the standardised number. If training had gaps, a second unit marks them."""

    def __init__(self, entry: Mapping[str, Any], decimal_mark: str | None) -> None:
        super().__init__(entry, decimal_mark)
        self.centre, self.scale = float(entry["centre"]), float(entry["scale"])
        self.has_gaps = bool(entry["has_gaps"])
        self.width = self.slots = 1 + self.has_gaps
        quantiles = entry.get("quantiles", self.centre + self.scale * _NORMAL_QUANTILES)
        self.quantiles = np.array(quantiles, float).reshape(QUANTILES.shape)
        # A net that does not know its training range takes any number for a known one.
        self.reach = FARTHEST * self.scale if "quantiles" in entry else np.inf

    @classmethod
    def describe(cls, cells: Sequence[Any], decimal_mark: str | None) -> Entry:
        numbers = read_numbers(cells, decimal_mark)
        known = numbers[np.isfinite(numbers)] if np.isfinite(numbers).any() else np.zeros(1)
        # A few wild values would otherwise squeeze all the others together.
        tame = known.clip(*np.quantile(known, [0.005, 0.995]))
        return {
            "centre": float(tame.mean()),
            "scale": float(tame.std() or known.std() or 1.0),
            "has_gaps": bool(np.isnan(numbers).any()),
            "quantiles": np.quantile(known, QUANTILES).tolist(),
        }

    def grown(self, cells: Sequence[Any]) -> Entry:
        numbers = read_numbers(cells, self.decimal_mark)
        entry: Entry = self.entry | {"has_gaps": self.has_gaps or bool(np.isnan(numbers).any())}
        if "quantiles" in entry:
            low, *middle, high = self.quantiles.tolist()
            known = numbers[np.isfinite(numbers)].tolist()
            entry["quantiles"] = [min([low, *known]), *middle, max([high, *known])]
        return entry

    def unit_names(self) -> list[str]:
        return [self.name, f"{self.name} is missing"][: 1 + self.has_gaps]

    def encode(self, cells: Sequence[Any], errors: Errors) -> Slots:
        numbers = read_numbers(cells, self.decimal_mark)
        for row in np.flatnonzero(np.isinf(numbers)).tolist():
            mark = " with a decimal comma, as in training" * (self.decimal_mark == ",")
            errors[row] = (
                f"{self.name} must be a finite number{mark}, not {str(cells[row])[:40]!r}."
            )
        is_unknown = np.zeros((len(cells), self.slots), bool)
        is_far = abs(numbers - numbers.clip(*self.quantiles[[0, -1]])) > self.reach
        is_unknown[:, 0] = is_far & np.isfinite(numbers) | np.isnan(numbers) & (not self.has_gaps)
        return Slots(*self._filled(numbers), is_unknown)

    def activity(self, numbers: np.ndarray) -> np.ndarray:
        """Returns the values of the column's units, [numbers, units]."""
        scaled = ((numbers - self.centre) / self.scale).clip(-FARTHEST, FARTHEST)
        return np.column_stack([np.nan_to_num(scaled), np.isnan(numbers)][: 1 + self.has_gaps])

    def _filled(self, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values = self.activity(numbers).astype(np.float32)
        return np.broadcast_to(np.arange(self.slots, dtype=np.int32), values.shape), values

    def known(self, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._filled(np.interp(shares[:, 0], QUANTILES, self.quantiles))

    def sample(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        numbers = np.interp(rng.random(count), QUANTILES, self.quantiles)
        numbers[rng.random(count) < 0.1 * self.has_gaps] = np.nan
        return self._filled(numbers)

    def explain(self, cell: Any) -> tuple[list[UnknownValue], Any]:
        (number,) = read_numbers([cell], self.decimal_mark)
        if np.isnan(number):
            return [UnknownValue(self.name, None, None)], self.centre
        nearest = float(number.clip(*self.quantiles[[0, -1]]))
        return [UnknownValue(self.name, float(number), nearest)], nearest


class CategoryColumn(Column):
    """Each category has a unit. A gap is a category too, if training had any."""

    def __init__(self, entry: Mapping[str, Any], decimal_mark: str | None) -> None:
        super().__init__(entry, decimal_mark)
        if not all(isinstance(value, str) for value in entry["values"]):
            raise TypeError("a column's values must be text")
        self.categories = Categories(entry["values"], bool(entry.get("cased")), entry.get("merged"))
        self.count = self.width = max(1, len(entry["values"]))

    @staticmethod
    def _split(cell: Any) -> list[str]:
        """Returns the categories in a cell."""
        return [spelling(cell)]

    @staticmethod
    def _sorted(values: Iterable[str]) -> list[str]:
        return sorted(values, key=lambda value: (value.casefold(), value))

    @classmethod
    def describe(cls, cells: Sequence[Any], decimal_mark: str | None) -> Entry:
        counts: Counter[str] = Counter()
        for cell, count in Counter(cells).items():
            for value in cls._split(cell):
                counts[value] += count
        for rare, usual in (merged := rare_spellings(counts)).items():
            counts[usual] += counts.pop(rare)
        values = cls._sorted(value for value, _ in counts.most_common(MAX_CATEGORIES))
        entry: Entry = {"values": values} | ({"cased": True} if case_twins(values) else {})
        return entry | ({"merged": merged} if merged else {})

    def grown(self, cells: Sequence[Any]) -> Entry:
        if self.entry.get("closed"):
            return self.entry
        found, known = self.describe(cells, self.decimal_mark)["values"], self.entry["values"]
        twins = case_twins(found) - set(known)
        new = [text for text in found if self.categories.index(text) == UNKNOWN or text in twins]
        return self.entry | {"values": (known + new)[:MAX_CATEGORIES]}

    def unit_names(self) -> list[str]:
        return [f"{self.name}={value}" for value in self.entry["values"] or [""]]

    def encode(self, cells: Sequence[Any], errors: Errors) -> Slots:
        indices = self.categories.indices(cells)[:, None]
        return Slots(indices.clip(0), indices != UNKNOWN, indices == UNKNOWN)

    def known(self, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return (shares * self.count).astype(int), np.ones(shares.shape)

    def explain(self, cell: Any) -> tuple[list[UnknownValue], Any]:
        values = self._split(cell)
        nearest = {
            value: self.categories.nearest(value)
            for value in dict.fromkeys(values)
            if self.categories.index(value) == UNKNOWN
        }
        unknown = [UnknownValue(self.name, text or None, near) for text, near in nearest.items()]
        return unknown, " ".join(nearest.get(value) or value for value in values)


class SequenceColumn(CategoryColumn):
    """Symbols between spaces are read one at each step. All sequences end at the last step.

    In a `closed` column, any symbol but the known ones is a mistake.
    """

    slots, lengths = 12, range(1, MAX_SEQUENCE + 1)  # made-up sequences have at most `slots`

    @staticmethod
    def _split(cell: Any) -> list[str]:
        return spelling(cell).split()

    @staticmethod
    def _sorted(values: Iterable[str]) -> list[str]:
        return sorted(values)

    def encode(self, cells: Sequence[Any], errors: Errors) -> Slots:
        texts = as_texts(cells)
        patterns = {text: self._split(text) for text in dict.fromkeys(texts)}
        index = {s: self.categories.index(s) for s in set().union(*patterns.values())}
        problems, steps = {}, self.lengths[0]
        for text, symbols in patterns.items():
            if len(symbols) in self.lengths:
                steps = max(steps, len(symbols))
            else:
                problems[text], patterns[text] = self._wrong_length(len(symbols)), []
        indices, padding = np.full((len(patterns), steps), UNKNOWN - 1), UNKNOWN - 1
        for row, symbols in enumerate(patterns.values()):
            indices[row, steps - len(symbols) :] = [index[symbol] for symbol in symbols]
        if self.entry.get("closed") and UNKNOWN in index.values():
            for text, has_unknown in zip(patterns, (indices == UNKNOWN).any(1), strict=True):
                if has_unknown:
                    symbol = next(s for s in patterns[text] if index[s] == UNKNOWN)
                    problems[text] = self._no_such_symbol(symbol[:40])
        if problems:
            errors |= {row: problems[text] for row, text in enumerate(texts) if text in problems}
        rows = {text: row for row, text in enumerate(patterns)}
        indices = indices.astype(np.int32)[np.fromiter(map(rows.__getitem__, texts), int)]
        values = (indices >= 0) + np.float32(PADDING) * (indices == padding)
        return Slots(self._units(indices.clip(0)), values, indices == UNKNOWN)

    def _units(self, indices: np.ndarray) -> np.ndarray:
        return indices

    def _wrong_length(self, count: int) -> str:
        wanted = " to ".join(map(str, sorted({self.lengths[0], self.lengths[-1]})))
        return f"The pattern has {count} symbols, and this net reads {wanted}."

    def _no_such_symbol(self, symbol: str) -> str:
        known = self.entry["values"]
        hint = did_you_mean(symbol, known) or f" Use {', '.join(known)}."
        return f"There is no category {symbol!r}.{hint}"

    def known(self, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        indices, values = super().known(shares)
        return self._units(indices), values

    def sample(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        units, values = super().sample(count, rng)
        lengths = rng.integers(self.lengths[0], self.slots + 1, (count, 1))
        is_padding = np.arange(self.slots) < self.slots - lengths
        return np.where(is_padding, 0, units), np.where(is_padding, PADDING, values)


class SlotsColumn(SequenceColumn):
    """Patterns of one length are read at once, with a unit for each symbol in each place."""

    def __init__(self, entry: Mapping[str, Any], decimal_mark: str | None) -> None:
        super().__init__(entry, decimal_mark)
        self.slots = max(1, entry["length"])
        self.width, self.lengths = self.count * self.slots, range(self.slots, self.slots + 1)

    @classmethod
    def describe(cls, cells: Sequence[Any], decimal_mark: str | None) -> Entry:
        return super().describe(cells, decimal_mark) | {"length": len(cls._split(cells[0]))}

    def unit_names(self) -> list[str]:
        symbols = self.entry["values"] or [""]
        return [f"{self.name}[{at}]={symbol}" for at in range(self.slots) for symbol in symbols]

    def _units(self, indices: np.ndarray) -> np.ndarray:
        return indices + self.count * np.arange(self.slots, dtype=np.int32)


KINDS: dict[str, type[Column]] = {
    "number": NumberColumn,
    "category": CategoryColumn,
    "slots": SlotsColumn,
    "sequence": SequenceColumn,
}
