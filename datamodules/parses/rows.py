"""A parsed sentence as a plain row, and edits that keep its indices right."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import Any

from datasets import Dataset, DatasetDict, Features, List, Value
from pyarrow import Table

Row = dict[str, Any]

_INDEX, _TEXT = Value("int32"), Value("string")
FEATURES = Features(
    words=List(_TEXT),
    phrases=List(dict.fromkeys(("start", "end", "head", "clause", "modifies"), _INDEX)),
    clauses=List(
        {
            "action": _INDEX,
            "roles": List({"role": _TEXT, "phrase": _INDEX, "label": _TEXT}),
            "relation": _TEXT,
            "parent": _INDEX,
            "antecedent": _INDEX,
        }
    ),
    # Each word's class first, then anything else that its source says of it, between spaces.
    tags=List(_TEXT),
    # The source's own agents and patients, by which role links are judged.
    arguments=List({"verb": _INDEX, "role": _TEXT, "words": List(_INDEX)}),
    constructions=List(_TEXT),
)


def as_columns(rows: Sequence[Row]) -> dict[str, list[Any]]:
    """Returns the stored columns, and any that only some rows have, such as noise's `ticks`."""
    names = dict.fromkeys([*FEATURES, *(name for row in rows for name in row)])
    return {name: [row.get(name) for row in rows] for name in names}


def as_corpus(splits: Mapping[str, Sequence[Row]]) -> DatasetDict:
    # Arrow converts nested rows far faster than Dataset.from_dict, which walks them in Python.
    tables = {
        name: Table.from_pylist(list(rows), FEATURES.arrow_schema) for name, rows in splits.items()
    }
    return DatasetDict({name: Dataset(table) for name, table in tables.items()})


def rewrite(row: Row, words: Sequence[tuple[str, int | None]]) -> Row:
    """Returns the row with other words, each with its old index, or None if it is new.

    A phrase that loses its head goes, with its roles. Each clause must keep its action, and at
    least one phrase.
    """
    moved = {old: new for new, (_, old) in enumerate(words) if old is not None}
    olds = list(moved)
    kept = [number for number, phrase in enumerate(row["phrases"]) if phrase["head"] in moved]
    renumbered: dict[int | None, int] = {old: new for new, old in enumerate(kept)}
    return {
        **row,
        "words": [word for word, _ in words],
        "tags": ["" if old is None else row["tags"][old] for _, old in words],
        "phrases": [
            {
                "start": moved[olds[bisect_left(olds, phrase["start"])]],
                "end": moved[olds[bisect_left(olds, phrase["end"]) - 1]] + 1,
                "head": moved[phrase["head"]],
                "clause": phrase["clause"],
                "modifies": renumbered.get(phrase["modifies"]),
            }
            for phrase in map(row["phrases"].__getitem__, kept)
        ],
        "clauses": [
            {
                **clause,
                "action": renumbered.get(clause["action"]),
                "antecedent": renumbered.get(clause["antecedent"]),
                "roles": [
                    {**role, "phrase": renumbered[role["phrase"]]}
                    for role in clause["roles"]
                    if role["phrase"] in renumbered
                ],
            }
            for clause in row["clauses"]
        ],
        "arguments": [
            {
                **argument,
                "verb": moved[argument["verb"]],
                "words": [moved[w] for w in argument["words"] if w in moved],
            }
            for argument in row["arguments"]
            if argument["verb"] in moved
        ],
    }


def join(first: Row, second: Row) -> Row:
    """Joins two sentences into one text."""
    words, phrases, clauses = (len(first[name]) for name in ("words", "phrases", "clauses"))
    steps = {"start": words, "end": words, "head": words, "verb": words, "words": words}
    steps |= {"modifies": phrases, "action": phrases, "phrase": phrases, "antecedent": phrases}
    steps |= {"clause": clauses, "parent": clauses}

    def shifted(value: Any, step: int) -> Any:
        if isinstance(value, dict):
            return {key: shifted(inner, steps.get(key, 0)) for key, inner in value.items()}
        if isinstance(value, list):
            return [shifted(inner, step) for inner in value]
        return value + step if isinstance(value, int) else value

    return {name: first[name] + shifted(second[name], 0) for name in FEATURES}
