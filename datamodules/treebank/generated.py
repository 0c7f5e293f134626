"""Generates English to add to a treebank, where passives and nested relatives are rare."""

from random import Random

from datamodules.grammar.clauses import sentences
from datamodules.grammar.sentence import Sentence
from datamodules.parses.rows import Row

_RARE = {"passive", "subject_relative", "object_relative"}
_NESTED_SHARE = 0.1


def _is_nested_twice(sentence: Sentence) -> bool:
    """Tells whether verbs come inside out: "The rat that the cat that Bo chased bit died"."""
    verbs = [phrase.clause for phrase in sentence.phrases if phrase is phrase.clause.action]
    return (
        len(verbs) == 3
        and [clause.antecedent and clause.parent for clause in verbs[:2]] == verbs[1:]
    )


def generated_rows(count: int, seed: int) -> list[Row]:
    nested = round(_NESTED_SHARE * count)
    wanted, rows = {True: nested, False: count - nested}, []
    for sentence in sentences(Random(seed)):
        if _RARE & sentence.constructions and wanted[kind := _is_nested_twice(sentence)]:
            wanted[kind] -= 1
            row = sentence.to_row()
            tags = [""] * len(row["words"]) + ["PUNCT punct<"]
            rows.append({**row, "words": [*row["words"], "."], "tags": tags, "constructions": []})
        if not any(wanted.values()):
            break
    return rows
