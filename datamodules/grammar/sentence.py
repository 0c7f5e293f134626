"""A sentence under construction, phrase by phrase."""

from dataclasses import dataclass, field
from typing import Any

from datamodules.parses.rows import Row

BLOCKS, SLOTS, CLAUSES = 10, 4, 3  # the paper's capacity

_LABELS = {
    "AGENT": "ARG0",
    "PATIENT": "ARG1",
    "RECIPIENT": "ARG2",
    "ATTRIBUTE": "ARG2",
    "PLACE": "ARGM-LOC",
    "TIME": "ARGM-TMP",
    "MANNER": "ARGM-MNR",
    "COMPANION": "ARGM-COM",
    "GOAL": "ARGM-GOL",
    "CAUSE": "ARGM-CAU",
}


class DeadEndError(Exception):
    """The choices so far lead to no sentence."""


@dataclass(eq=False)
class Clause:
    relation: str = "MAIN"
    parent: "Clause | None" = None
    antecedent: "Phrase | None" = None
    action: "Phrase | None" = None
    roles: list[tuple[str, "Phrase"]] = field(default_factory=list)
    is_physical: bool = False


@dataclass(eq=False)
class Phrase:
    words: list[str]
    head: int
    clause: Clause
    kind: str = ""  # of a noun: human, tool, place ...
    is_common: bool = False  # names and pronouns take no modifiers
    agreement: str = "singular"  # or plural, or first
    modifies: "Phrase | None" = None


@dataclass
class Sentence:
    phrases: list[Phrase] = field(default_factory=list)
    constructions: set[str] = field(default_factory=set)

    def add(self, words: list[str], clause: Clause, head: int = -1, **facts: Any) -> Phrase:
        self.phrases.append(Phrase(words, head % len(words), clause, **facts))
        return self.phrases[-1]

    def fits(self) -> bool:
        return len(self.phrases) <= BLOCKS and all(
            len(phrase.words) <= SLOTS for phrase in self.phrases
        )

    def to_row(self) -> Row:
        numbers: dict[Phrase | None, int] = {phrase: n for n, phrase in enumerate(self.phrases)}
        clauses = list(dict.fromkeys(phrase.clause for phrase in self.phrases))
        words, tags, phrases = [], [], []  # type: list[str], list[str], list[dict[str, Any]]
        for phrase in self.phrases:
            start = len(words)
            words += phrase.words
            tags += [""] * len(phrase.words)
            if phrase is phrase.clause.action:
                tags[start + phrase.head] = "VERB"
            place = {"start": start, "end": len(words), "head": start + phrase.head}
            links = {
                "clause": clauses.index(phrase.clause),
                "modifies": numbers.get(phrase.modifies),
            }
            phrases.append(place | links)
        words[0] = words[0][0].upper() + words[0][1:]
        return {
            "words": words,
            "phrases": phrases,
            "clauses": [
                {
                    "action": numbers[clause.action],
                    "roles": [
                        {"role": role, "phrase": numbers[phrase], "label": _LABELS[role]}
                        for role, phrase in sorted(clause.roles, key=lambda pair: numbers[pair[1]])
                    ],
                    "relation": clause.relation,
                    "parent": clauses.index(clause.parent) if clause.parent else None,
                    "antecedent": numbers.get(clause.antecedent),
                }
                for clause in clauses
            ],
            "tags": tags,
            "arguments": [
                {
                    "verb": phrases[numbers[clause.action]]["head"],
                    "role": role,
                    "words": [phrases[numbers[phrase]]["head"]],
                }
                for clause in clauses
                for role, phrase in clause.roles
                if role in ("AGENT", "PATIENT")
            ],
            "constructions": sorted(self.constructions),
        }
