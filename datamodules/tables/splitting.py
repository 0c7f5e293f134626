"""Splits a table so that each class, or each range of amounts, has its share of every split."""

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
    columns: Mapping[str, list[Any]],
    target: str,
    shares: Mapping[str, float],
    seed: int,
    group: str | None = None,
    is_regression: bool = False,
) -> DatasetDict:
    """The rows of a group stay together, or else the copies of a row. Every class is trained on."""
    firsts: dict[Any, int] = {}
    keys = columns[group] if group else zip(*columns.values(), strict=True)
    originals = np.array([firsts.setdefault(key, number) for number, key in enumerate(keys)])
    if not group and len(firsts) < _COPIES_ABOVE * len(originals):
        originals = np.arange(len(originals))
    rng, cells = np.random.default_rng(seed), columns[target]
    if is_regression:
        splits = _dealt_out(originals, np.array(cells), shares, rng)
    elif group:
        labels = np.unique(list(map(str, cells)), return_inverse=True)[1]
        splits = _dealt_out(originals, labels, shares, rng)
        for label in range(labels.max() + 1):
            if splits[holders := originals[labels == label]].all():
                splits[holders[0]] = SPLITS.index("train")
    else:
        splits = _class_by_class(originals, cells, shares, rng)
    whole = table(dict(columns))
    return DatasetDict(
        {name: Dataset(whole.filter(splits[originals] == n)) for n, name in enumerate(SPLITS)}
    )


def _dealt_out(
    originals: np.ndarray,
    targets: np.ndarray,
    shares: Mapping[str, float],
    rng: np.random.Generator,
) -> np.ndarray:
    """Orders the groups by their mean target, and holds out one at random from each stretch."""
    left, members = np.unique(originals, return_inverse=True)
    means = np.bincount(members, targets) / np.bincount(members)
    left, splits = left[np.lexsort([rng.random(len(left)), means])], np.zeros(len(originals), int)
    for name in (name for name in ("test", "validation") if shares[name]):
        count = min(max(1, round(shares[name] * len(means))), len(left) - 1)
        ends = np.arange(count + 1) * len(left) // max(1, count)
        places = rng.integers(ends[:-1], ends[1:])
        splits[left[places]], left = SPLITS.index(name), np.delete(left, places)
    return splits


def _class_by_class(
    originals: np.ndarray, cells: list[Any], shares: Mapping[str, float], rng: np.random.Generator
) -> np.ndarray:
    splits = np.zeros(len(originals), int)
    distinct = rng.permutation(np.unique(originals))
    _, labels = np.unique([str(cells[row]) for row in distinct], return_inverse=True)
    for label in range(labels.max() + 1):
        members = distinct[labels == label]
        test = min(round(shares["test"] * len(members)), len(members) - 1)
        held = min(test + round(shares["validation"] * len(members)), len(members) - 1)
        splits[members[:test]], splits[members[test:held]] = (
            SPLITS.index("test"),
            SPLITS.index("validation"),
        )
    return splits
