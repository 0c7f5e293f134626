"""Generated English for a treebank, in which passives and nested relatives are rare."""

from itertools import islice
from random import Random

from datamodules.grammar.clauses import sentences
from datamodules.grammar.datamodule import split_of
from datamodules.parses.rows import Row

_RARE = {"passive", "subject_relative", "object_relative"}


def generated_rows(count: int, seed: int) -> list[Row]:
    rows = (
        {**row, "words": [*row["words"], "."], "tags": [""] * len(row["words"]) + ["PUNCT punct<"]}
        for row in (sentence.to_row() for sentence in sentences(Random(seed)))
        if _RARE & {*row["constructions"]} and split_of(row["words"]) == "train"
    )
    return [{**row, "constructions": []} for row in islice(rows, count)]
