"""A net's target, classes or amounts: its cells as numbers, and the net's outputs as results."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from zoo.io.errors import ZooError, at_most
from zoo.nas.categories import UNKNOWN, Categories, case_twins, spelling
from zoo.nas.columns import read_numbers
from zoo.tasks.table.results import Estimate, Judgement, UnknownValue

MAX_CLASSES = 100
SOFTNESS = 0.3  # standard deviations of a rating, for each unit of log odds
TOLERANCE = 0.5  # standard deviations; an amount that moves further is another answer


class Classes:
    """A network has an output for each class. With two, one output is the second's log odds."""

    main_score = "mcc"

    def __init__(self, vocabulary: Mapping[str, Any]) -> None:
        self.column, self.labels = vocabulary["target"], vocabulary["classes"]
        self.priors = np.array(vocabulary["priors"], float)
        if self.priors.shape != (len(self.labels),) or not (self.priors > 0).all():
            raise ZooError("Each class needs a share of the rows above 0.")
        if len(self.labels) < 2:
            raise ZooError(f"{self.column!r} needs at least two classes.")
        at_most(MAX_CLASSES, len(self.labels), "classes")
        self.outputs = len(self.labels) if len(self.labels) > 2 else 1
        self._categories = Categories(self.labels, bool(case_twins(self.labels)))
        self._results: dict[int, Judgement] = {}
        self.constant_guess = np.log(self.priors / self.priors[0])[None, -self.outputs :]

    @staticmethod
    def describe(cells: Sequence[Any]) -> dict[str, Any]:
        """Returns what the vocabulary keeps of the training labels."""
        counts = Counter(cell.item() if isinstance(cell, np.generic) else cell for cell in cells)
        if not all(map(spelling, counts)):
            raise ZooError("Every training row needs a label.")
        labels = sorted(counts, key=lambda label: (isinstance(label, str), label))
        return {"classes": labels, "priors": [counts[label] / len(cells) for label in labels]}

    def facts(self) -> dict[str, Any]:
        return {"classes": self.labels}

    def grown(self, cells: Sequence[Any]) -> dict[str, Any]:
        return {}

    def encode(self, cells: Sequence[Any]) -> np.ndarray:
        indices = {label: self._categories.index(label) for label in dict.fromkeys(cells)}
        for label in (label for label, index in indices.items() if index == UNKNOWN):
            raise ZooError(
                f"{label!r} in {self.column!r} is none of the model's classes, {self.labels}."
            )
        return np.array([indices[cell] for cell in cells], np.int64)

    def softened(self, labels: np.ndarray, cells: Sequence[Any]) -> np.ndarray:
        """Returns the second class's probability, by the ratings that the classes were cut from.

        A rating near the cut could have fallen on either side, and one far from it could not.
        """
        ratings = read_numbers(cells, None)
        if self.outputs == 1 and np.isfinite(ratings).all():
            for signed in ratings, -ratings:
                if (low := signed[labels == 0].max()) < (high := signed[labels == 1].min()):
                    log_odds = (signed - (low + high) / 2) / (SOFTNESS * signed.std())
                    return (0.5 + np.tanh(log_odds / 2) / 2).astype(np.float32)
        raise ZooError(
            f"To learn from ratings, {self.column!r} needs two classes, and every row a rating, "
            "with those of one class above all of the other's."
        )

    def readout(self, outputs: np.ndarray, logit_adjustment: float = 0.0) -> np.ndarray:
        """Turns [rows, outputs] into logits, [rows, classes].

        An adjustment of 0 keeps each class's share of the training rows, and one of 1 treats all
        classes as equally common.
        """
        logits = outputs * np.array([0.0, 1.0]) if self.outputs == 1 else outputs
        return logits - logit_adjustment * np.log(self.priors)

    def differ(self, logits: np.ndarray, others: np.ndarray) -> np.ndarray:
        return logits.argmax(1) != others.argmax(1)

    def decode(self, logits: np.ndarray) -> list[Judgement]:
        """Returns the likeliest class of each row, with all probabilities to four decimals."""
        odds = np.exp(logits - logits.max(1, keepdims=True))
        probabilities, choices = (odds / odds.sum(1, keepdims=True)).round(4), logits.argmax(1)
        if self.outputs > 1:
            return list(map(self._judgement, choices.tolist(), probabilities.tolist()))
        # Equal answers share one result: many new objects would keep the garbage collector busy.
        keys = (2 * np.rint(probabilities[:, 1] * 10_000).astype(int) + choices).tolist()
        if new := set(keys).difference(self._results):
            rows = dict(zip(keys, range(len(keys)), strict=True))
            for key in new:
                row = rows[key]
                self._results[key] = self._judgement(choices[row], probabilities[row].tolist())
        return list(map(self._results.__getitem__, keys))

    def _judgement(self, choice: int, probabilities: list[float]) -> Judgement:
        by_class = dict(zip(self.labels, probabilities, strict=True))
        return Judgement(self.labels[choice], probabilities[choice], None, (), by_class)

    def refusal(self, error: str, unknown: tuple[UnknownValue, ...] = ()) -> Judgement:
        return Judgement(None, None, error, unknown)


class Amounts:
    """A network's one output is the standardised target. Answers stay in the training range."""

    main_score, outputs, constant_guess = "r2", 1, np.zeros((1, 1))

    def __init__(self, vocabulary: Mapping[str, Any]) -> None:
        self.column, self.entry = vocabulary["target"], vocabulary["amounts"]
        self.decimal_mark = vocabulary.get("decimal_mark")
        self.centre, self.scale = float(self.entry["centre"]), float(self.entry["scale"])
        if not 0 < self.scale < math.inf:
            raise ZooError(f"{self.column!r} needs a finite spread above 0.")
        self.low, self.high = (np.array(self.entry["range"], float) - self.centre) / self.scale

    @staticmethod
    def describe(cells: Sequence[Any]) -> dict[str, Any]:
        if not np.isfinite(numbers := read_numbers(cells, None)).all():
            raise ZooError("Every training row needs a finite number as its target.")
        entry = {"centre": float(numbers.mean()), "scale": float(numbers.std() or 1)}
        return {"amounts": entry | {"range": [float(numbers.min()), float(numbers.max())]}}

    def facts(self) -> dict[str, Any]:
        return {"task": "regression"}

    def grown(self, cells: Sequence[Any]) -> dict[str, Any]:
        numbers = [*self.entry["range"], *self._numbers(cells).tolist()]
        return {"amounts": self.entry | {"range": [min(numbers), max(numbers)]}}

    def _numbers(self, cells: Sequence[Any]) -> np.ndarray:
        numbers = read_numbers(cells, self.decimal_mark)
        for row in np.flatnonzero(~np.isfinite(numbers)).tolist():
            raise ZooError(f"{cells[row]!r} in {self.column!r} is no finite number.")
        return numbers

    def encode(self, cells: Sequence[Any]) -> np.ndarray:
        return ((self._numbers(cells) - self.centre) / self.scale).astype(np.float32)

    def readout(self, outputs: np.ndarray, logit_adjustment: float = 0.0) -> np.ndarray:
        return outputs.astype(float).clip(self.low, self.high)

    def differ(self, amounts: np.ndarray, others: np.ndarray) -> np.ndarray:
        return abs(amounts - others)[:, 0] > TOLERANCE

    def decode(self, amounts: np.ndarray) -> list[Estimate]:
        """Rounds to the fourth digit of the target's standard deviation."""
        decimals = 3 - math.floor(math.log10(self.scale))
        values = (self.centre + self.scale * amounts[:, 0]).round(decimals)
        return list(map(Estimate, values.tolist()))

    def refusal(self, error: str, unknown: tuple[UnknownValue, ...] = ()) -> Estimate:
        return Estimate(None, error, unknown)


Outcome = Classes | Amounts
