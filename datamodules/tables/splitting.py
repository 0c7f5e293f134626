"""Splits a table so that each class has its share of every split."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from datasets import Dataset, DatasetDict
from pyarrow import table

from datamodules.base import SPLITS

MOST_HELD_OUT = 0.8
# With fewer distinct rows than this share, equal rows are equal cases, and not copies of one.
_COPIES_ABOVE = 0.3


def split_table(
    columns: Mapping[str, list[Any]], target: str, shares: Mapping[str, float], seed: int
) -> DatasetDict:
    """Copies of a row stay together. Every class keeps a row for training."""
    firsts: dict[tuple[Any, ...], int] = {}
    rows = enumerate(zip(*columns.values(), strict=True))
    originals = np.array([firsts.setdefault(row, number) for number, row in rows])
    if len(firsts) < _COPIES_ABOVE * len(originals):
        originals = np.arange(len(originals))
    rng, splits = np.random.default_rng(seed), np.zeros(len(originals), int)
    distinct = rng.permutation(np.unique(originals))
    _, labels = np.unique([str(columns[target][row]) for row in distinct], return_inverse=True)
    for label in range(labels.max() + 1):
        members = distinct[labels == label]
        test = min(round(shares["test"] * len(members)), len(members) - 1)
        held = min(test + round(shares["validation"] * len(members)), len(members) - 1)
        splits[members[:test]], splits[members[test:held]] = (
            SPLITS.index("test"),
            SPLITS.index("validation"),
        )
    whole = table(dict(columns))
    return DatasetDict(
        {name: Dataset(whole.filter(splits[originals] == n)) for n, name in enumerate(SPLITS)}
    )
