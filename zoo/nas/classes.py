"""The target of a classifier: its labels as numbers, and a network's outputs as labels."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from zoo.io.errors import ZooError, at_most
from zoo.nas.categories import UNKNOWN, Categories, case_twins, spelling
from zoo.tasks.table.results import Judgement

MAX_CLASSES = 100
_PRECISION = 10_000  # a probability has four decimals


class Classes:
    """A network has an output for each class. With two, one output is the second's log odds."""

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

    @staticmethod
    def describe(cells: Sequence[Any]) -> dict[str, Any]:
        """Returns what the vocabulary keeps of the training labels."""
        counts = Counter(cell.item() if isinstance(cell, np.generic) else cell for cell in cells)
        if not all(map(spelling, counts)):
            raise ZooError("Every training row needs a label.")
        labels = sorted(counts, key=lambda label: (isinstance(label, str), label))
        return {"classes": labels, "priors": [counts[label] / len(cells) for label in labels]}

    def encode(self, cells: Sequence[Any]) -> np.ndarray:
        indices = {label: self._categories.index(label) for label in dict.fromkeys(cells)}
        for label in (label for label, index in indices.items() if index == UNKNOWN):
            raise ZooError(
                f"{label!r} in {self.column!r} is none of the model's classes, {self.labels}."
            )
        return np.array([indices[cell] for cell in cells], np.int64)

    def logits(self, outputs: np.ndarray, logit_adjustment: float = 0.0) -> np.ndarray:
        """Turns [rows, outputs] into [rows, classes].

        An adjustment of 0 keeps each class's share of the training rows, and one of 1 treats all
        classes as equally common.
        """
        logits = outputs * np.array([0.0, 1.0]) if self.outputs == 1 else outputs
        return logits - logit_adjustment * np.log(self.priors)

    def decode(self, logits: np.ndarray) -> list[Judgement]:
        """Returns the likeliest class of each row, with its probability."""
        probabilities = 1 / np.exp(logits - logits.max(1, keepdims=True)).sum(1)
        steps = (probabilities * _PRECISION).round().astype(int)
        codes = (steps * len(self.labels) + logits.argmax(1)).tolist()
        # Equal answers share one result: many new objects would keep the garbage collector busy.
        for code in set(codes).difference(self._results):
            step, choice = divmod(code, len(self.labels))
            self._results[code] = Judgement(self.labels[choice], step / _PRECISION)
        return list(map(self._results.__getitem__, codes))
