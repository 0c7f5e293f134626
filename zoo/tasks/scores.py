"""Says of each score how many items it rests on, and how far chance could move it."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from zoo.tasks import is_count

FEW = 1000  # items; with fewer, a share is shown with Wilson's interval
_Z = 1.96  # for 95%
_BOUNDS = ("_low", "_high")  # a task adds these to a score's name to give its own interval
_BASELINES = {"_constant": "constant guess", "_linear": "linear model"}  # likewise
_SHARES = ("accuracy", "f1", "agreement")


class Score(NamedTuple):
    name: str
    value: float
    size: int | None  # the number of items that were scored
    unit: str
    interval: tuple[float, float] | None
    baselines: tuple[tuple[str, float], ...] = ()

    @property
    def basis(self) -> str:
        """Such as "12 forms, 95% interval 0.55 to 0.95"."""
        if self.size is None:
            return ""
        size = f"{self.size:,} {self.unit[:-1] if self.size == 1 else self.unit}"
        if self.interval is None:
            return size
        return "{}, 95% interval {} to {}".format(size, *map(_brief, self.interval))

    @property
    def beside(self) -> str:
        """Such as "constant guess 0.00, linear model 0.61"."""
        return ", ".join(f"{name} {_brief(value)}" for name, value in self.baselines)


def _brief(value: float) -> str:
    return f"{value:.2g}" if 0.0001 < abs(value) < 0.01 else f"{value:z.2f}"


def explain(scores: Mapping[str, float]) -> list[Score]:
    """Joins each score to its count: `new_lemma_accuracy` to `new_lemma_forms`, and so on."""
    counts = {name.rpartition("_")[0]: name for name in scores if is_count(name)}
    explained = []
    for name, value in scores.items():
        if is_count(name) or name.endswith((*_BOUNDS, *_BASELINES)):
            continue
        prefixes = (prefix for prefix in counts if not prefix or name.startswith(f"{prefix}_"))
        count = counts.get(max(prefixes, key=len, default="?"))
        size = None if count is None else int(scores[count])
        interval = wilson(value, size) if size and size < FEW and name.endswith(_SHARES) else None
        if f"{name}_low" in scores and f"{name}_high" in scores:
            interval = scores[f"{name}_low"], scores[f"{name}_high"]
        others = [
            (who, scores[name + end]) for end, who in _BASELINES.items() if name + end in scores
        ]
        unit = (count or "").rpartition("_")[2]
        explained.append(Score(name, value, size, unit, interval, tuple(others)))
    return explained


def wilson(share: float, size: int) -> tuple[float, float]:
    """Returns Wilson's interval, which stays honest at shares of 0 and 1."""
    spread = _Z * math.sqrt(max(0, share * (1 - share)) * size + _Z**2 / 4)
    centre, total = share * size + _Z**2 / 2, size + _Z**2
    return max(0, (centre - spread) / total), min(1, (centre + spread) / total)


def rounded(value: float) -> float:
    """Keeps four decimals, or three digits of a smaller value, such as an error in seconds."""
    return round(value, 4) if abs(value) >= 0.01 else float(f"{round(value, 12):.3g}")
