"""`zoo evaluate`"""

import json
from argparse import Namespace
from collections.abc import Mapping
from typing import Any

from datamodules.parses.reader import read_json_parses
from datamodules.parses.rows import as_columns
from datamodules.treebank.conversion import read_treebank
from datamodules.unimorph.reader import read_unimorph
from zoo import load
from zoo.commands.tables import read_labelled
from zoo.pretrained.card import is_count


def _read_parses(path: str) -> dict[str, list[Any]]:
    is_json = path.lower().removesuffix(".gz").endswith((".jsonl", ".json"))
    return as_columns(read_json_parses(path) if is_json else read_treebank(path).rows)


READERS = {"morphology": read_unimorph, "parsing": _read_parses}


def main(options: Namespace) -> int:
    model = load(options.model)
    is_table = model.task == "table"
    rows = read_labelled(model, options.file) if is_table else READERS[model.task](options.file)
    scores = model.evaluate(rows)
    print(json.dumps(scores) if options.json else format_scores(scores))
    return 0


def format_scores(scores: Mapping[str, float]) -> str:
    return "\n".join(
        f"{name:<27} {int(value) if is_count(name) else format(value, '.4f')}"
        for name, value in scores.items()
    )
