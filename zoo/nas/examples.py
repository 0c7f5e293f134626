"""Encoded rows as tensors, for training and scoring."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

LEAST_SPAN = 8
_MOST_ACTIVITY = 2**20  # numbers in all layers, for one piece of the rows


class Examples:
    """Each row has a few active input units. A sequence has one at each step, and ends last."""

    def __init__(self, units: Any, values: Any, labels: Any) -> None:
        self.units, self.values = torch.as_tensor(units), torch.as_tensor(values)  # [rows, slots]
        self.labels = torch.as_tensor(labels)  # [rows], or [rows, classes] for probabilities

    def __len__(self) -> int:
        return len(self.units)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.units), self.units.shape[1]

    def __getitem__(self, rows: Any) -> "Examples":
        rows = torch.as_tensor(rows, device=self.units.device)
        return Examples(*(tensor.index_select(0, rows) for tensor in vars(self).values()))

    def to(self, device: torch.device | str) -> "Examples":
        return Examples(*(tensor.to(device) for tensor in vars(self).values()))

    def _spans(self) -> Tensor:
        """Returns the steps that each sequence needs, rounded up to one of a few lengths."""
        lengths = (self.values >= 0).sum(1).clamp(min=LEAST_SPAN)
        return lengths.log2().ceil().exp2().round().long().clamp(max=self.units.shape[1])

    def trimmed(self) -> "Examples":
        """Returns the sequences without the padding that a longer one elsewhere gave them."""
        span = int(self._spans().max())
        return Examples(self.units[:, -span:], self.values[:, -span:], self.labels)

    def pieces(self, is_sequence: bool, width: int) -> Iterator[tuple[Any, "Examples"]]:
        """Yields an index and its rows, few enough at a time for a net of `width` units."""
        if not is_sequence:
            size = max(64, _MOST_ACTIVITY // width)
            for span in (slice(start, start + size) for start in range(0, len(self), size)):
                yield span, Examples(self.units[span], self.values[span], self.labels[span])
            return
        spans = self._spans()
        for steps in spans.unique().tolist():
            size = max(64, _MOST_ACTIVITY // (steps * width))
            for rows in (spans == steps).nonzero()[:, 0].split(size):
                yield rows, self[rows].trimmed()
