"""Encoded rows as tensors, for training and scoring."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

LEAST_SPAN = 8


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

    def pieces(self, is_sequence: bool, width: int) -> Iterator[tuple[Tensor, "Examples"]]:
        """Yields row numbers and their rows, few enough at a time for a net of `width` units."""
        spans = self._spans() if is_sequence else self.units.new_ones(len(self))
        for span in spans.unique().tolist() if is_sequence else [1]:
            for rows in (spans == span).nonzero()[:, 0].split(max(64, 2**20 // (span * width))):
                yield rows, self[rows].trimmed() if is_sequence else self[rows]
