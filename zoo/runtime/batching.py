"""Puts inputs of like length together, so that one long input does not inflate a batch."""

from collections.abc import Iterator, Sequence

import numpy as np


def by_length(lengths: Sequence[int] | np.ndarray, room: int, most: int) -> Iterator[list[int]]:
    """Yields the indices of each batch: at `most` so many, which fit in `room` when padded.

    Inputs of length 0 are left out.
    """
    sizes = np.asarray(lengths, np.int64)
    order = np.argsort(sizes, kind="stable")
    sizes, start = sizes[order], int((sizes == 0).sum())
    while start < len(sizes):
        window = sizes[start : start + min(most, room // sizes[start] + 1)]
        count = max(1, int((window * np.arange(1, len(window) + 1) <= room).sum()))
        yield order[start : start + count].tolist()
        start += count
