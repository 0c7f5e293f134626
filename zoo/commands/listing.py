"""`zoo list`"""

import json
from argparse import Namespace

from zoo.pretrained.catalogue import list_models, summarise
from zoo.tasks import HEADLINES
from zoo.tasks.scores import explain


def headline(metrics: dict[str, float]) -> str:
    names = next((pair for pair in HEADLINES if metrics.keys() >= set(pair)), ())
    shown = (score for score in explain(metrics) if score.name in names)
    return "; ".join(f"{score.name} {score.value:.3f} ({score.basis})" for score in shown)


def main(options: Namespace) -> int:
    for model in map(summarise, list_models()):
        if options.json:
            print(json.dumps(model, ensure_ascii=False))
            continue
        size = f"{model['bytes'] / 1e6:.2f} MB"
        print(f"{model['name']:<30}{model['task']:<12}{size:>8}  {headline(model['metrics'])}")
    return 0
