"""What a found net says about a row."""

from typing import Any, NamedTuple


class UnknownValue(NamedTuple):
    """A value that training never saw in its column, with the nearest one that it saw."""

    column: str
    value: str | float | None  # None is a gap
    nearest: str | float | None

    def __str__(self) -> str:
        if self.value is None:
            return f"a gap in {self.column}"
        nearest = "" if self.nearest is None else f" (nearest: {_shown(self.nearest)})"
        return f"{self.column} {_shown(self.value)}{nearest}"


def listed(values: tuple[UnknownValue, ...]) -> str:
    return "; ".join(map(str, values))


def _shown(value: str | float) -> str:
    return repr(value[:80]) if isinstance(value, str) else f"{value:g}"


class Judgement(NamedTuple):
    """A row's likeliest class, and its probability. `error` says why a row was refused."""

    label: Any
    probability: float | None
    error: str | None = None
    unknown: tuple[UnknownValue, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        result = {"label": self.label, "probability": self.probability}
        if self.unknown:
            result["unknown"] = [value._asdict() for value in self.unknown]
        return result if self.error is None else {**result, "error": self.error}

    @property
    def note(self) -> str:
        """Names the unknown values, if there are any."""
        return f"unknown: {listed(self.unknown)}" if self.unknown else ""

    def __str__(self) -> str:
        if self.error:
            return f"refused: {self.error}"
        verdict = f"{self.label}\t{self.probability:.2f}"
        return f"{verdict}\t{self.note}" if self.unknown else verdict
