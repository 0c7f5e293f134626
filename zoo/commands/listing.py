"""`zoo list`"""

import json
from argparse import Namespace

from zoo.pretrained.catalogue import list_models, summarise
from zoo.tasks import HEADLINES


def headline(metrics: dict[str, float]) -> str:
    names = next((pair for pair in HEADLINES if metrics.keys() >= set(pair)), ())
    return ", ".join(f"{name} {metrics[name]:.3f}" for name in names)


def main(options: Namespace) -> int:
    for model in map(summarise, list_models()):
        if options.json:
            print(json.dumps(model, ensure_ascii=False))
            continue
        size = f"{model['bytes'] / 1e6:.2f} MB"
        print(f"{model['name']:<30}{model['task']:<12}{size:>8}  {headline(model['metrics'])}")
    return 0
