"""Means over networks, with 95% confidence intervals."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from pandas import DataFrame
from scipy.special import stdtrit


class Estimate(NamedTuple):
    mean: float
    margin: float  # half of Student's interval; infinite for one network

    @classmethod
    def of(cls, values: Any) -> "Estimate":
        values = np.asarray(values, float)
        if len(values) < 2:
            return cls(float(values[0]) if len(values) else np.nan, np.inf)
        error = values.std(ddof=1) / np.sqrt(len(values))
        return cls(float(values.mean()), float(stdtrit(len(values) - 1, 0.975) * error))

    def is_above(self, level: float) -> bool:
        return self.mean - self.margin > level

    def __str__(self) -> str:
        if np.isnan(self.mean):
            return "-"
        return f"{self.mean:.2f}" + (f" ± {self.margin:.2f}" if self.margin < np.inf else "")


def estimates(results: DataFrame, by: Sequence[str], measures: Sequence[str]) -> DataFrame:
    """An Estimate of each measure for each group, in the order of the results."""
    groups = results.groupby(list(by), sort=False)
    cells = [[Estimate.of(group[name].dropna()) for name in measures] for _, group in groups]
    return DataFrame(cells, groups.size().index, list(measures))


def no_difference(found: bool, networks: int) -> list[bool]:
    """The check for a claim of sameness. No difference among a few networks says nothing."""
    return [not found] if found or networks >= 10 else []
