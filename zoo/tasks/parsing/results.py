"""What a parser says about a sentence."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

MAIN, RELATIVE, SUBORDINATE, COORDINATE = "MAIN", "RELATIVE", "SUBORDINATE", "COORDINATE"


@dataclass(slots=True)
class Phrase:
    """`start`, `end` and `head` index words, `clause` clauses and `modifies` phrases."""

    start: int
    end: int
    head: int
    clause: int
    modifies: int | None

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__slots__}


@dataclass(slots=True)
class Role:
    """`label` is what the training data calls the role, such as ARG0."""

    role: str
    phrase: int
    label: str | None = None

    def to_dict(self) -> dict[str, Any]:
        result = {"role": self.role, "phrase": self.phrase}
        return result if self.label is None else {**result, "label": self.label}


@dataclass(slots=True)
class Clause:
    """`action` and `antecedent` index phrases, and `parent` clauses."""

    action: int | None
    roles: list[Role]
    relation: str
    parent: int | None
    antecedent: int | None

    def to_dict(self) -> dict[str, Any]:
        result = {name: getattr(self, name) for name in self.__slots__}
        return result | {"roles": [role.to_dict() for role in self.roles]}


class Expectation(NamedTuple):
    """A role of a clause, or its ACTION, that the network thinks is still to come."""

    clause: int
    role: str
    probability: float

    def __str__(self) -> str:
        return f"{self.role} of Clause {self.clause + 1} ({self.probability:.2f})"


class Structure(NamedTuple):
    words: list[str]
    phrases: list[Phrase]
    clauses: list[Clause]


class Parse:
    """Words, phrases and clauses. `error` says why a sentence was refused.

    A stream's parses are put together when they are first read.
    """

    __slots__ = ("_source", "error")

    def __init__(
        self, source: Structure | Callable[[], Structure], error: str | None = None
    ) -> None:
        self._source, self.error = source, error

    @classmethod
    def empty(cls) -> "Parse":
        return cls(Structure([], [], []))

    @classmethod
    def refused(cls, words: Sequence[str], error: str) -> "Parse":
        return cls(Structure(list(words), [], []), error)

    @property
    def _structure(self) -> Structure:
        if callable(source := self._source):
            self._source = source = source()
        return source

    @property
    def words(self) -> list[str]:
        return self._structure.words

    @property
    def phrases(self) -> list[Phrase]:
        return self._structure.phrases

    @property
    def clauses(self) -> list[Clause]:
        return self._structure.clauses

    def text(self, phrase: int) -> str:
        """Returns the words of the phrase with this index."""
        return " ".join(self.words[self.phrases[phrase].start : self.phrases[phrase].end])

    def to_dict(self) -> dict[str, Any]:
        result = {
            "words": list(self.words),
            "phrases": [phrase.to_dict() for phrase in self.phrases],
            "clauses": [clause.to_dict() for clause in self.clauses],
        }
        return result if self.error is None else {**result, "error": self.error}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Parse) and self.__reduce__() == other.__reduce__()

    def __reduce__(self) -> tuple[Any, ...]:
        return Parse, (self._structure, self.error)

    def __repr__(self) -> str:
        return f"Parse({self.to_dict()})"

    def __str__(self) -> str:
        """Shows the sentence, then a line for each clause, as in the paper's Figure 2."""
        if self.error is not None:
            return f"{' '.join(self.words)[:200]}\n  refused: {self.error}"
        members: list[list[int]] = [[] for _ in self.clauses]
        for number, phrase in enumerate(self.phrases):
            members[phrase.clause].append(number)
        lines = (
            f"  Clause {number}: {' '.join(self._pieces(clause, phrases))}"
            for number, (clause, phrases) in enumerate(zip(self.clauses, members, strict=True), 1)
        )
        return "\n".join([" ".join(self.words), *lines])

    def _pieces(self, clause: Clause, members: list[int]) -> Iterator[str]:
        names = {role.phrase: role.role for role in clause.roles}
        if clause.action is not None:
            names[clause.action] = "ACTION"
        for number in sorted({*members, *names}):
            phrase, text, name = self.phrases[number], self.text(number), names.get(number)
            if number not in members:
                is_action = self.clauses[phrase.clause].action == number
                text = f"(Clause {phrase.clause + 1})" if is_action else f"({text})"
            elif name is None and phrase.modifies is not None:
                name = f"-> {self.words[self.phrases[phrase.modifies].head]}"
            yield f"[{text} {name}]" if name else f"[{text}]"
        if clause.parent is not None:
            noun = "" if clause.antecedent is None else f", {self.text(clause.antecedent)}"
            yield f"({clause.relation} to Clause {clause.parent + 1}{noun})"


class Draft(NamedTuple):
    """A clause as the subnets leave it. `host` is the phrase on which it depends."""

    action: int | None
    roles: list[Role]
    relation: str
    host: int | None


def put_together(
    words: list[str],
    spans: Sequence[Sequence[int]],
    modifies: list[int | None],
    keys: Sequence[Hashable],
    drafts: Mapping[Any, Draft],
) -> Structure:
    """Each phrase has a start, end and head in `spans`, and in `keys` the key of its clause.

    The subnets choose each link alone, so links can form a circle. It is cut at its first member.
    """
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    phrases = [
        Phrase(start, end, head, numbers[key], host)
        for (start, end, head), key, host in zip(spans, keys, _as_tree(modifies), strict=True)
    ]
    in_order = [drafts[key] for key in numbers]
    parents = _as_tree([None if d.host is None else phrases[d.host].clause for d in in_order])
    clauses = [
        Clause(action, roles, MAIN, None, None)
        if parent is None
        else Clause(action, roles, relation, parent, host if relation == RELATIVE else None)
        for (action, roles, relation, host), parent in zip(in_order, parents, strict=True)
    ]
    return Structure(words, phrases, clauses)


def _as_tree(parents: list[int | None]) -> list[int | None]:
    walked: dict[int, int] = {}
    for start, node in enumerate(parents):
        if node is None or node < start:  # every circle has a link that does not point back
            continue
        while node is not None and node not in walked:
            walked[node], node = start, parents[node]
        if node is not None and walked[node] == start:
            circle = [node]
            while (node := parents[circle[-1]]) not in (circle[0], None):
                circle.append(node)
            parents[min(circle)] = None
    return parents
