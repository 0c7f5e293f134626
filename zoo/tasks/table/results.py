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


def _note(result: "Result") -> str:
    """Names the unknown values, if there are any."""
    return f"unknown: {listed(result.unknown)}" if result.unknown else ""


def _as_dict(result: "Result", answer: dict[str, Any]) -> dict[str, Any]:
    if result.unknown:
        answer["unknown"] = [value._asdict() for value in result.unknown]
    return answer if result.error is None else {**answer, "error": result.error}


def _as_line(result: "Result", answer: str) -> str:
    return f"{answer}\t{_note(result)}" if result.unknown else answer


class Judgement(NamedTuple):
    """A row's likeliest class, and its probability. `error` says why a row was refused."""

    label: Any
    probability: float | None
    error: str | None = None
    unknown: tuple[UnknownValue, ...] = ()
    probabilities: dict[Any, float] | None = None  # by class

    @property
    def note(self) -> str:
        return _note(self)

    def to_dict(self) -> dict[str, Any]:
        """The keys of `probabilities` are text here, as JSON spells them."""
        by_class = self.probabilities and {
            _key(label): probability for label, probability in self.probabilities.items()
        }
        answer = {"label": self.label, "probability": self.probability}
        return _as_dict(self, answer | {"probabilities": by_class} if by_class else answer)

    def __hash__(self) -> int:
        return hash(self[:4])

    def __str__(self) -> str:
        if self.error:
            return f"refused: {self.error}"
        return _as_line(self, f"{self.label}\t{self.probability:.2f}")


def _key(label: Any) -> str:
    return str(label).lower() if isinstance(label, bool) else str(label)


class Estimate(NamedTuple):
    """A row's expected value of a numeric target. `error` says why a row was refused."""

    value: float | None
    error: str | None = None
    unknown: tuple[UnknownValue, ...] = ()

    @property
    def note(self) -> str:
        return _note(self)

    def to_dict(self) -> dict[str, Any]:
        return _as_dict(self, {"value": self.value})

    def __str__(self) -> str:
        return f"refused: {self.error}" if self.error else _as_line(self, f"{self.value:.15g}")


Result = Judgement | Estimate
