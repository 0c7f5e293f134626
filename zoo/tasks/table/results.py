"""What a found net says about a row."""

from dataclasses import dataclass
from typing import Any


@dataclass(slots=True)
class Judgement:
    """A row's class, and the probability of that class. `error` says why a row was refused."""

    label: Any
    probability: float | None
    error: str | None = None

    def to_dict(self) -> dict[str, Any]:
        result = {"label": self.label, "probability": self.probability}
        return result if self.error is None else {**result, "error": self.error}

    def __str__(self) -> str:
        return f"refused: {self.error}" if self.error else f"{self.label}\t{self.probability:.2f}"
