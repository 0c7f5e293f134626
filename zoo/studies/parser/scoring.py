"""Scores parses of corrupted sentences, and tells where the read-out overruled the units."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from zoo.parser.paper.gold import ACTION, NO_CLAUSE, NO_HOST, NO_ROLE, RELATIONS
from zoo.parser.paper.reading import Reading
from zoo.tasks.parsing.results import Parse
from zoo.tasks.parsing.scores import Row, facts_of


def is_understood(parse: Row, gold: Row, is_filler: Callable[[str], bool]) -> bool:
    """Tells whether the whole parse is right, wherever it put fillers and false starts.

    Clean sentences never teach a parser to drop words. So a repeated word counts as the word that
    it repeats, and a spare copy or fragment may stand anywhere if it takes no other role.
    """
    words, done = gold["words"], 0
    meant: dict[int, int] = {}  # the word of the clean sentence that each word stands for
    for phrase in gold["phrases"]:
        start, end = phrase["start"], phrase["end"]
        meant |= {index: index for index in range(start, end) if not is_filler(words[index])}
        if words[done:start] == words[start : 2 * start - done]:
            meant |= {index: index + start - done for index in range(done, start)}
        done = end
    found, wanted = (_facts(row, meant) for row in (parse, gold))
    heads = Counter(meant.get(phrase["head"], phrase["head"]) for phrase in parse["phrases"])
    extra = (head for phrase in parse["phrases"] if meant.get(head := phrase["head"]) != head)
    fragments = {meant.get(head, head) for head in extra} - wanted["head"]
    spare = fragments | {head for head, count in heads.items() if count > 1}
    found["head"] -= fragments
    for kind, excused in ("phrase", fragments), ("clause", spare), ("attachment", spare):
        found[kind] -= {link for link in found[kind] - wanted[kind] if link[0] in excused}
    return found == wanted


def _facts(row: Row, meant: dict[int, int]) -> dict[str, set[Any]]:
    """Returns a parse's links, between the words that were meant. A phrase links its words."""
    phrases = [{**p, "head": meant.get(p["head"], p["head"])} for p in row["phrases"]]
    members = {
        (phrase["head"], meant[index])
        for phrase in phrases
        for index in range(phrase["start"], phrase["end"])
        if index in meant
    }
    return facts_of({**row, "phrases": phrases}) | {"phrase": members}


def overruled(reading: Reading, parse: Parse) -> dict[str, bool]:
    """Tells for each rule of the read-out whether it went against the strongest units.

    `parse` is the reading's unchecked one.
    """
    units, blocks, keys = reading.outcome, reading.blocks, reading.keys
    labels = {key: units.roles[key, blocks].argmax(1).tolist() for key in keys}
    roles = [[label for label in row if label != NO_ROLE] for row in labels.values()]
    modified = units.modifies[keys, blocks].argmax(1).tolist()
    choices = units.hosts[list(labels)].argmax(1).tolist()
    hosts = [choice // len(RELATIONS) for choice in choices if choice != NO_HOST]
    links = [host for host, block in zip(modified, blocks, strict=True) if host != block]
    dependents = [*(p.modifies for p in parse.phrases), *(c.parent for c in parse.clauses)]
    return {
        "Only a repeated block is dropped": NO_CLAUSE in units.clauses[blocks].argmax(1),
        "A role goes to one phrase": any(len(set(row)) < len(row) for row in roles),
        "An action is in its own clause": any(
            ACTION in row and clause.action is None
            for row, clause in zip(labels.values(), parse.clauses, strict=True)
        ),
        "A link ends on a phrase": not {*links, *hosts} <= {*blocks},
        "Links form no circle": sum(host in blocks for host in links + hosts)
        > sum(host is not None for host in dependents),
        "A misfit is refused": reading.refusal() is not None,
    }
