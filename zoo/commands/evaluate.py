"""`zoo evaluate`"""

import json
from argparse import Namespace
from collections.abc import Mapping

from zoo.commands.labelled import read_labelled
from zoo.commands.opening import open_model
from zoo.pretrained.card import is_count


def main(options: Namespace) -> int:
    model = open_model(options)
    scores = model.evaluate(read_labelled(model, options.file))
    print(json.dumps(scores) if options.json else format_scores(scores))
    return 0


def format_scores(scores: Mapping[str, float]) -> str:
    return "\n".join(
        f"{name:<27} {int(value) if is_count(name) else format(value, '.4f')}"
        for name, value in scores.items()
    )
