"""`zoo evaluate`"""

import json
from argparse import Namespace
from collections.abc import Mapping

from datamodules.unimorph.reader import read_unimorph
from zoo import load

READERS = {"morphology": read_unimorph}


def main(options: Namespace) -> int:
    model = load(options.model)
    scores = model.evaluate(READERS[model.task](options.file))
    print(json.dumps(scores) if options.json else format_scores(scores))
    return 0


def format_scores(scores: Mapping[str, float]) -> str:
    return "\n".join(
        f"{name:<28}{int(value) if name.endswith('forms') else format(value, '.4f')}"
        for name, value in scores.items()
    )
