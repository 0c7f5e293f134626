"""Says of each score how many items it rests on, and how far chance could move it."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from zoo.tasks import is_count

FEW = 1000  # items; with fewer, a score is shown with its interval
_Z = 1.96  # for 95%
_BOUNDS = ("_low", "_high")  # a task adds these to a score's name to give its own interval
_SHARES = ("accuracy", "f1", "agreement")


class Score(NamedTuple):
    name: str
    value: float
    size: int | None  # the number of items that were scored
    unit: str
    interval: tuple[float, float] | None

    @property
    def basis(self) -> str:
        """Such as "12 forms, 95% interval 0.55 to 0.95"."""
        if self.size is None:
            return ""
        size = f"{self.size:,} {self.unit[:-1] if self.size == 1 else self.unit}"
        if self.interval is None or self.size >= FEW:
            return size
        return "{}, 95% interval {:.2f} to {:.2f}".format(size, *self.interval)


def explain(scores: Mapping[str, float]) -> list[Score]:
    """Joins each score to its count: `new_lemma_accuracy` to `new_lemma_forms`, and so on."""
    counts = {name.rpartition("_")[0]: name for name in scores if is_count(name)}
    explained = []
    for name, value in scores.items():
        if is_count(name) or name.endswith(_BOUNDS):
            continue
        prefixes = (prefix for prefix in counts if not prefix or name.startswith(f"{prefix}_"))
        count = counts.get(max(prefixes, key=len, default="?"))
        size = None if count is None else int(scores[count])
        interval = wilson(value, size) if size and name.endswith(_SHARES) else None
        if f"{name}_low" in scores and f"{name}_high" in scores:
            interval = scores[f"{name}_low"], scores[f"{name}_high"]
        explained.append(Score(name, value, size, (count or "").rpartition("_")[2], interval))
    return explained


def wilson(share: float, size: int) -> tuple[float, float]:
    """Returns Wilson's interval, which stays honest at shares of 0 and 1."""
    spread = _Z * math.sqrt(max(0, share * (1 - share)) * size + _Z**2 / 4)
    centre, total = share * size + _Z**2 / 2, size + _Z**2
    return max(0, (centre - spread) / total), min(1, (centre + spread) / total)
