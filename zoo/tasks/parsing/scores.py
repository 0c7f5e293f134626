"""Scores parses against gold ones. Every link is named by the head words that it joins."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import Any

Row = Mapping[str, Any]  # a parse in its dict form
RoleLink = tuple[int, str, int]

LEVELS = ("phrase", "structure", "roles", "interclause")
_KINDS = {
    "phrase": ("phrase", "head"),
    "structure": ("clause",),
    "roles": ("all_roles", "attachment"),
    "interclause": ("interclause",),
}
LINKED_ROLES = ("AGENT", "PATIENT")


def facts_of(parse: Row) -> dict[str, set[Any]]:
    phrases, clauses = parse["phrases"], parse["clauses"]
    heads = {number: phrase["head"] for number, phrase in enumerate(phrases)}
    # A clause is known by its action, or else by its first phrase.
    names = {phrase["clause"]: phrase["head"] for phrase in reversed(phrases)}
    names |= {
        n: heads[clause["action"]]
        for n, clause in enumerate(clauses)
        if clause["action"] is not None
    }
    return {
        "phrase": {(phrase["start"], phrase["end"]) for phrase in phrases},
        "head": set(heads.values()),
        "clause": {(phrase["head"], names[phrase["clause"]]) for phrase in phrases},
        "all_roles": {
            (heads.get(clause["action"]), role["role"], heads[role["phrase"]])
            for clause in clauses
            for role in clause["roles"]
        },
        "attachment": {
            (phrase["head"], heads[phrase["modifies"]])
            for phrase in phrases
            if phrase["modifies"] is not None
        },
        "interclause": {
            (
                names[number],
                clause["relation"],
                names[clause["parent"]],
                heads.get(clause["antecedent"]),
            )
            for number, clause in enumerate(clauses)
            if clause["parent"] is not None
        },
    }


def agreement(pairs: Iterable[tuple[Row, Row]], levels: Collection[str]) -> dict[str, float]:
    """Returns the F1 between two parses of each sentence, for the links of these levels."""
    parses, others = [], []
    for parse, other in pairs:
        parses.append(parse)
        others.append(
            {**other, "tags": [""] * len(other["words"]), "arguments": [], "constructions": []}
        )
    return {k: v for k, v in score(parses, others, levels).items() if k.endswith("_f1")}


def role_links(parse: Row) -> set[RoleLink]:
    """Returns each link as the action's head, AGENT or PATIENT, and the argument's head."""
    heads = [phrase["head"] for phrase in parse["phrases"]]
    return {
        (heads[clause["action"]], role["role"], heads[role["phrase"]])
        for clause in parse["clauses"]
        for role in clause["roles"]
        if role["role"] in LINKED_ROLES and clause["action"] is not None
    }


def count_role_links(links: Iterable[RoleLink], gold: Row) -> tuple[int, int, int]:
    """Counts the links that are right, found and wanted, for gold verbs and each argument once."""
    spans = {
        (argument["verb"], argument["role"]): argument["words"] for argument in gold["arguments"]
    }
    counted = [link for link in links if gold["tags"][link[0]].partition(" ")[0] == "VERB"]
    right = {(verb, role) for verb, role, head in counted if head in spans.get((verb, role), ())}
    return len(right), len(counted), len(spans)


def score(
    parses: Iterable[Row], golds: Iterable[Row], levels: Collection[str] = LEVELS
) -> dict[str, float]:
    """Accuracies count whole sentences. A refused sentence is a wrong one."""
    right: Counter[str] = Counter()
    total: Counter[str] = Counter()
    refused = 0
    for parse, gold in zip(parses, golds, strict=True):
        refused += "error" in parse
        found, wanted = facts_of(parse), facts_of(gold)
        is_right = all(found[kind] == wanted[kind] for level in levels for kind in _KINDS[level])
        for prefix in ["", *(f"{name}_" for name in gold["constructions"])]:
            right[f"{prefix}accuracy"] += is_right
            total[f"{prefix}accuracy"] += 1
        for kind in (kind for level in levels for kind in _KINDS[level] if kind != "head"):
            right[f"{kind}_f1"] += 2 * len(found[kind] & wanted[kind])
            total[f"{kind}_f1"] += len(found[kind]) + len(wanted[kind])
        if "roles" in levels:
            hits, *sizes = count_role_links(role_links(parse), gold)
            right["role_f1"] += 2 * hits
            total["role_f1"] += sum(sizes)
    first = ["accuracy", "role_f1", *(f"{k}_f1" for n in LEVELS for k in _KINDS[n])]
    names = [name for name in dict.fromkeys([*first, *sorted(total)]) if total[name]]
    counts = {
        name.replace("accuracy", "sentences"): total[name] for name in names if "accuracy" in name
    }
    counts |= {"refused_sentences": refused} if refused else {}
    return {name: right[name] / total[name] for name in names} | counts
