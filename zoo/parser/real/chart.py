"""What the subnets pass to each other: a place for each word, and links between phrases."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from zoo.tasks.parsing.results import (
    COORDINATE,
    MAIN,
    RELATIVE,
    SUBORDINATE,
    Draft,
    Role,
    Structure,
    put_together,
)
from zoo.tasks.parsing.scores import Row

# A word's place: in no phrase, before or after its phrase's head, or that head, perhaps a verb.
OUTSIDE, BEFORE, AFTER, HEAD, ACTION = PLACES = range(5)
RELATIONS = (RELATIVE, SUBORDINATE, COORDINATE)
# The columns of a phrase's links. All but RELATION count phrases from it, and 0 means none.
ANCHOR, MODIFIES, HOST, RELATION, ROLES = range(5)


@dataclass(slots=True)
class Chart:
    """A chart holds the phrases of one or more texts, in a row.

    A phrase's anchor is its clause's action, or else an earlier phrase of its clause. A phrase
    without an anchor stands for its clause, and holds the clause's host and roles.
    """

    first: np.ndarray  # each phrase's text begins with this phrase
    stop: np.ndarray  # and ends before this one
    is_action: np.ndarray
    links: np.ndarray  # [phrases, ROLES + roles]

    @classmethod
    def empty(cls, places: np.ndarray, texts: np.ndarray, roles: int) -> "Chart":
        """Makes a chart without links, from the place and the text of each phrase's head."""
        first, stop = texts.searchsorted(texts), texts.searchsorted(texts, "right")
        return cls(first, stop, places == ACTION, np.zeros((len(texts), ROLES + roles), np.int64))


def gold_places(row: Row) -> list[int]:
    places = [OUTSIDE] * len(row["words"])
    actions = {clause["action"] for clause in row["clauses"]}
    for number, phrase in enumerate(row["phrases"]):
        start, head, end = phrase["start"], phrase["head"], phrase["end"]
        place = ACTION if number in actions else HEAD
        places[start:end] = [BEFORE] * (head - start) + [place] + [AFTER] * (end - head - 1)
    return places


def gold_links(row: Row, roles: Mapping[tuple[str, str | None], int], links: np.ndarray) -> None:
    """Fills in the rows of one text. Phrases of a clause without a verb follow one another."""
    clauses = row["clauses"]
    tops = {n: clause["action"] for n, clause in enumerate(clauses) if clause["action"] is not None}
    latest: dict[int, int] = {}
    for number, phrase in enumerate(row["phrases"]):
        clause = phrase["clause"]
        tops.setdefault(clause, number)
        anchor = clauses[clause]["action"]
        links[number, ANCHOR] = (latest.get(clause, number) if anchor is None else anchor) - number
        latest[clause] = number
        if phrase["modifies"] is not None:
            links[number, MODIFIES] = phrase["modifies"] - number
    for number, clause in enumerate(clauses):
        top = tops[number]
        if clause["parent"] is not None:
            host = tops[clause["parent"]] if clause["antecedent"] is None else clause["antecedent"]
            links[top, HOST], links[top, RELATION] = host - top, RELATIONS.index(clause["relation"])
        for role in clause["roles"]:
            column = roles.get((role["role"], role["label"]), roles.get((role["role"], None)))
            if column is not None:
                links[top, ROLES + column] = role["phrase"] - top


def read_chart(
    words: list[str], places: Sequence[int], links: Sequence[Sequence[int]], roles: Sequence[Any]
) -> Structure:
    """Returns the parse of one text. `roles` holds the name and label of each column of roles."""
    spans: list[list[int]] = []
    start = None
    for index, place in enumerate(places):
        if place >= HEAD:
            spans.append([index if start is None else start, index + 1, index])
            start = None
        elif place == AFTER and start is None and spans:
            spans[-1][1] = index + 1
        elif place != OUTSIDE and start is None:
            start = index
    keys: list[int] = []
    modifies: list[int | None] = []
    drafts = {}
    for number, steps in enumerate(links):
        step = steps[ANCHOR]
        keys.append(keys[number + step] if step < 0 else number + step)
        modifies.append(number + steps[MODIFIES] if steps[MODIFIES] else None)
        if not step:
            filled = sorted((s, column) for column, s in enumerate(steps[ROLES:]) if s)
            drafts[number] = Draft(
                number if places[spans[number][2]] == ACTION else None,
                [Role(roles[column][0], number + s, roles[column][1]) for s, column in filled],
                RELATIONS[steps[RELATION]],
                number + steps[HOST] if steps[HOST] else None,
            )
    if start is not None:  # words that still wait for their head
        last = max(index for index in range(start, len(places)) if places[index] != OUTSIDE)
        spans.append([start, last + 1, last])
        keys.append(keys[-1] if keys else 0)
        modifies.append(None)
        drafts.setdefault(0, Draft(None, [], MAIN, None))
    return put_together(words, spans, modifies, keys, drafts)
